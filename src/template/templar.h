/* What all the templates of one run share: chiefly the Jinja helpers, Python processes of which the
 * first starts when a template first needs more than a plain variable path.
 */
#ifndef MB_TEMPLATE_TEMPLAR_H
#define MB_TEMPLATE_TEMPLAR_H

#include "plugin/helper.h"

struct mb_origins;
struct mb_templar;
struct mb_vault;

/* Ansible changed how templates work in 2.19. */
enum mb_rules {
    MB_RULES_2_20,
    MB_RULES_LENIENT,   /* 2.20's values, but what works only in the installed version works */
    MB_RULES_INSTALLED, /* its values too */
};

struct mb_templar_options {
    struct mb_helper_options python;   /* once its scheduler is cancelled, templates fail */
    struct mb_vault *vault;            /* NULL for one with no secrets */
    const char *ansible_managed;       /* NULL for "Ansible managed" */
    const struct mb_strv *lookup_dirs; /* the lookup_plugins setting; may be NULL */

    enum mb_rules rules;
    bool jinja2_native;
    bool merges_hashes; /* mappings of one name in several layers are combined */
    /* Such as "2.14.18", or NULL. Gets python.context, and is not called under MB_RULES_2_20. */
    const char *(*installed_version)(void *context);
};

/* Starts nothing. What `options` points to is borrowed. NULL when out of memory. */
struct mb_templar *mb_templar_new(const struct mb_templar_options *options);

/* Ends the helpers. Free the scopes first. */
void mb_templar_free(struct mb_templar *templar);

/* Offers the filter, test and lookup plugins in a playbook's or role's folder. */
int mb_templar_add_plugins(struct mb_templar *templar, const char *dir, struct mb_error *err);

/* Lets warnings name the line of a template. Borrowed until it is replaced; may be NULL. */
void mb_templar_set_origins(struct mb_templar *templar, const struct mb_origins *origins);

/* The rules in force: those asked for, or 2.20's if no Ansible before 2.19 is installed. */
enum mb_rules mb_templar_rules(struct mb_templar *templar);

/* Whether the installed Ansible's were asked for, whatever its version. */
bool mb_templar_follows_installed(const struct mb_templar *templar);

/* Whether to allow what ansible-core 2.`minor` removed. Never if 2.20's rules were asked for. */
bool mb_templar_installed_before(struct mb_templar *templar, unsigned minor);

/* The folders that have been offered. Borrowed. */
const struct mb_strv *mb_templar_plugin_dirs(const struct mb_templar *templar);

#endif
