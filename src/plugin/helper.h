/* A helper: a Python program, embedded in modball, that runs on the controller beside it.
 *
 * It has no terminal, and its standard streams are /dev/null. Once its channel closes, even because
 * modball was killed, its whole process group is killed and its temp folder is removed.
 */
#ifndef MB_PLUGIN_HELPER_H
#define MB_PLUGIN_HELPER_H

#include "base/log.h"
#include "plugin/channel.h"

/* The module is imported, and its main(greeting, descriptor) is called with its end of the
 * channel. It may import the others of python/. To the caller's greeting are added `ansible_root`,
 * `collections`, and `temp_dir`, a path at which it may make its temp folder. */
struct mb_helper_program {
    const char *name; /* for messages: "the Jinja helper" */
    const char *module;
};

/* Where a helper finds Jinja2 and Ansible. Whatever is unknown stays empty. */
struct mb_python_setup {
    struct mb_buf ansible_root;      /* the folder that holds the `ansible` package */
    struct mb_buf python;            /* the interpreter that Ansible itself runs under */
    struct mb_strv collection_paths; /* folders that hold `ansible_collections` */
};

struct mb_helper_options {
    struct mb_scheduler *scheduler;
    void (*locate)(void *context, struct mb_python_setup *setup); /* may be NULL */
    void *context;
    const struct mb_log *log; /* may be NULL */
};

/* `{0}` is valid and stopped; a running one must not be moved. */
struct mb_helper {
    struct mb_channel channel;
    pid_t pid;
};

/* Tries Ansible's Python and then the system's, until one can import the program. Adds to
 * `greeting`, a mapping. If none can, the error is MB_ERR_NOT_FOUND, and lists why. */
mb_waits int mb_helper_start(struct mb_helper *helper, const struct mb_helper_program *program,
                             const struct mb_helper_options *options, json_t *greeting,
                             struct mb_error *err);

/* Returns once its processes and its temp folder are gone, however busy it was. */
void mb_helper_stop(struct mb_helper *helper);

#endif
