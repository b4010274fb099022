/* What a module is run under: nothing, a debugger, or a program of the user's choice. */
#ifndef MB_STUB_PAYLOAD_DEBUGGER_H
#define MB_STUB_PAYLOAD_DEBUGGER_H

#include "payload/source.h"

#include "base/strv.h"

/* `{0}` is valid, and runs the module as it is. */
struct debugger {
    bool wanted;
    const char *console; /* the name of the FIFO that the controller types into, or NULL */
    const char *wrapper; /* the command line of --wrap, or NULL */
};

/* Reads the NULL-terminated words that follow `execute`. False if they are bad usage. */
bool debugger_parse(struct debugger *debugger, char *const *words);

/* Adds the words that debugger_parse() would read. */
void debugger_add_words(const struct debugger *debugger, struct mb_strv *argv);

/* Rewrites the command of a module of this style, which ends with its file and any file of args. */
int debugger_apply(const struct debugger *debugger, const struct source *source, const char *style,
                   struct mb_strv *argv, struct mb_error *err);

#endif
