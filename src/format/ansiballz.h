/* Reads the Python wrapper that Ansible sends to a host (AnsiballZ_NAME.py), as text: nothing in it
 * is run. It knows the layout of ansible-core up to 2.18, and the one from 2.19 on.
 */
#ifndef MB_FORMAT_ANSIBALLZ_H
#define MB_FORMAT_ANSIBALLZ_H

#include "base/buf.h"

/* `{0}` is valid and empty. */
struct mb_ansiballz {
    struct mb_buf fqn;     /* the resolved module: ansible.modules.ping */
    struct mb_buf args;    /* JSON text: {"ANSIBLE_MODULE_ARGS": {...}} */
    struct mb_buf profile; /* how args and results are encoded; "legacy" if it does not say */
    const char *base64;    /* the zip; points into the text that was parsed */
    size_t base64_len;
};

#define mb_auto_ansiballz __attribute__((cleanup(mb_ansiballz_free)))

bool mb_is_ansiballz(const char *text, size_t len);

/* mb_ansiballz_free() is due even after a failure. */
int mb_ansiballz_parse(struct mb_ansiballz *wrapper, const char *text, size_t len,
                       struct mb_error *err);
void mb_ansiballz_free(struct mb_ansiballz *wrapper);

/* Adds the bytes of the wrapper's zip, for mb_zip_open(). */
int mb_ansiballz_zip(const struct mb_ansiballz *wrapper, struct mb_buf *out, struct mb_error *err);

#endif
