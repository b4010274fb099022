/* A module's style says how it expects its arguments. */
#ifndef MB_MODULE_STYLE_H
#define MB_MODULE_STYLE_H

#include "base/common.h"

enum mb_style {
    MB_STYLE_PYTHON,
    MB_STYLE_WANT_JSON,
    MB_STYLE_JSONARGS,
    MB_STYLE_OLD,
    MB_STYLE_BINARY,
    MB_STYLE_NATIVE, /* built into the stub */
    /* These cannot be packed. */
    MB_STYLE_POWERSHELL,
    MB_STYLE_DOCUMENTATION,
};

/* A Python module with this in it gets an import of `basic` in its place. */
#define MB_COMMON_MARKER "#<<INCLUDE_ANSIBLE_MODULE_COMMON>>"

/* Tells the style from a module's contents, which a NUL must follow. */
enum mb_style mb_style_of(const char *text, size_t len);

/* As in a manifest: "python", "want_json" and so on. */
const char *mb_style_name(enum mb_style style);

#endif
