/* What all the templates of one run share: chiefly the Jinja helpers, Python processes of which the
 * first starts when a template first needs more than a plain variable path.
 */
#ifndef MB_TEMPLATE_TEMPLAR_H
#define MB_TEMPLATE_TEMPLAR_H

#include "plugin/helper.h"

struct mb_templar;
struct mb_vault;

struct mb_templar_options {
    struct mb_helper_options python;   /* once its scheduler is cancelled, templates fail */
    struct mb_vault *vault;            /* NULL for one with no secrets */
    const char *ansible_managed;       /* NULL for "Ansible managed" */
    const struct mb_strv *lookup_dirs; /* the lookup_plugins setting; may be NULL */
};

/* Starts nothing. What `options` points to is borrowed. NULL when out of memory. */
struct mb_templar *mb_templar_new(const struct mb_templar_options *options);

/* Ends the helpers. Free the scopes first. */
void mb_templar_free(struct mb_templar *templar);

/* Offers the filter, test and lookup plugins in a playbook's or role's folder. */
int mb_templar_add_plugins(struct mb_templar *templar, const char *dir, struct mb_error *err);

#endif
