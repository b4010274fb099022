/* What a native module is written with. To add one, define `NAME_module` in modules/full/NAME.c:
 * the build finds it there. Those directly under modules/ are in the small stub as well.
 *
 * A module has a process to itself. So no function under native/ returns an error for its caller to
 * pass on: it does its job, or fails the module and exits.
 */
#ifndef MB_NATIVE_MODULE_H
#define MB_NATIVE_MODULE_H

#include "native/pool.h"
#include "native/words.h"

enum option_type {
    OPTION_STR,
    OPTION_PATH, /* a string, with $NAME and ~ expanded */
    OPTION_BOOL,
    OPTION_INT,
    OPTION_FLOAT,
    OPTION_LIST, /* of strings */
    OPTION_DICT,
    OPTION_RAW,
};

struct native_option {
    const char *name;
    const char *aliases;  /* separated by spaces */
    const char *choices;  /* separated by spaces */
    const char *fallback; /* the default, as a user would type it */
    const char *lacks;    /* those of the choices that are refused */
    /* The values, or a list's members, that are implemented, separated by spaces; the module itself
     * refuses the rest. NULL means all. One that starts with "!" only takes away. */
    const char *(*members)(void);
    enum option_type type;
    bool required;
    bool binary;        /* may hold NUL, so the module reads it with arg_value() */
    bool secret;        /* masked wherever it would appear in the result */
    bool unimplemented; /* refused, unless it is null or false */
};

struct native_module {
    const char *name;
    const char *alias;
    const char *collection; /* of the real module, unless that is a builtin */
    const char *summary;
    uint32_t source_crc; /* of a builtin's file in ansible-core 2.14.18: see payload/builtin.c */
    const struct native_option *options;        /* ends with an empty entry */
    const struct native_option *shared_options; /* likewise, or NULL */
    /* Commas separate the rules of each kind, and spaces the options of a rule. */
    const char *exclusive;       /* at most one may be given */
    const char *required_one_of; /* at least one */
    const char *required_if;     /* the first, as NAME or as NAME=VALUE, calls for all the rest */
    bool skips_check_mode;
    void (*run)(void); /* fills in the result; returning is success */
};

struct native_task {
    const struct native_module *module;
    json_t *params; /* every option by its own name, of its own type, or null */
    json_t *result;
    bool check_mode;
    bool diff;
    long ansible_minor; /* N if the caller is ansible-core 2.N, else LONG_MAX; results differ a
                           little */
    const char *shell;
    const char *tmpdir; /* the task's own directory, or NULL */
    int live_fd;
    void (*before_report)(void); /* runs once, on success or failure */
};

extern struct native_task task;

/* An option's value, borrowed. NULL, or false, if it was not given and has no default. */
json_t *arg_value(const char *name);
const char *arg_str(const char *name);
bool arg_bool(const char *name);
json_int_t arg_int(const char *name);
bool arg_is(const char *name, const char *text);

/* For an option whose empty string is as good as none. */
const char *arg_filled(const char *name);

/* A list's members, ending with NULL. */
char **arg_list(const char *name);

/* These set a member of any object. put() takes over `value`; a NULL `text` is null. */
void put(json_t *object, const char *key, json_t *value);
void put_str(json_t *object, const char *key, const char *text);
void put_int(json_t *object, const char *key, json_int_t number);
void put_bool(json_t *object, const char *key, bool truth);
void append(json_t *array, json_t *value);

/* The member of that name, borrowed, made empty first if it is not there. */
json_t *object_at(json_t *object, const char *key);
json_t *array_at(json_t *object, const char *key);

void module_changed(bool changed);
bool module_has_changed(void);

/* Sets "changed", and returns whether to go ahead, which in check mode is false. */
bool module_may_change(void);

void module_warn(const char *format, ...) MB_PRINTF(1, 2);

/* These print task.result and exit. */
_Noreturn void module_exit(void);
_Noreturn void module_fail(const char *format, ...) MB_PRINTF(1, 2);
_Noreturn void module_fail_errno(const char *format, ...) MB_PRINTF(1, 2);

#endif
