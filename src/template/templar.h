/* What all the templates of one run share: chiefly the Jinja helper, a Python process that starts
 * when a template first needs more than a plain variable path.
 */
#ifndef MB_TEMPLATE_TEMPLAR_H
#define MB_TEMPLATE_TEMPLAR_H

#include "base/log.h"
#include "base/strv.h"

#include <signal.h>

struct mb_scheduler;
struct mb_templar;

/* Where the helper finds Jinja2 and Ansible's filters. Whatever is unknown stays empty. */
struct mb_jinja_setup {
    struct mb_buf ansible_root;      /* the folder that holds the `ansible` package */
    struct mb_buf python;            /* the interpreter that Ansible itself runs under */
    struct mb_strv collection_paths; /* folders that hold `ansible_collections` */
};

struct mb_templar_options {
    struct mb_scheduler *scheduler;
    /* Called just before the helper starts. May be NULL. */
    void (*locate)(void *context, struct mb_jinja_setup *setup);
    void *context;
    const struct mb_log *log;    /* may be NULL */
    const char *ansible_managed; /* NULL for "Ansible managed" */
    /* Once a signal handler sets this, templates fail, the one in hand included. May be NULL. */
    const volatile sig_atomic_t *interrupted;
};

/* Starts nothing. What `options` points to is borrowed. NULL when out of memory. */
struct mb_templar *mb_templar_new(const struct mb_templar_options *options);

/* Ends the helper. Free the scopes first. */
void mb_templar_free(struct mb_templar *templar);

/* Offers the filter_plugins/ and test_plugins/ of a playbook's or role's folder, if it has any. */
int mb_templar_add_plugins(struct mb_templar *templar, const char *dir, struct mb_error *err);

#endif
