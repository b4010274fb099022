/* Finds modules where Ansible would, reading its files as data. A finder does nothing until it is
 * asked, reads each file once, and works with no Ansible installed. All that it returns is
 * borrowed, and lasts as long as the finder.
 */
#ifndef MB_MODULE_FINDER_H
#define MB_MODULE_FINDER_H

#include "base/log.h"
#include "data/json.h"
#include "module/installation.h"
#include "module/style.h"

/* Any member may be NULL. The finder copies all but the log. */
struct mb_finder_settings {
    const char *ansible_root;          /* holds the `ansible` package; NULL to look for it */
    const struct mb_strv *option_dirs; /* -M, which comes before all else */
    const struct mb_strv *module_dirs; /* the `library` setting */
    const struct mb_strv *module_utils_dirs;
    const struct mb_strv *action_dirs;
    const struct mb_strv *collection_dirs; /* each holds, or is, an ansible_collections folder */
    bool skip_site_collections;            /* those that are installed as Python packages */
    const char *filters_file;              /* lists modules to reject; NULL for the usual one */
    const struct mb_log *log;              /* gets each deprecation once, as a warning */
};

struct mb_module {
    /* After redirects: ansible.builtin.ping, community.general.ini_file, or ansible.legacy.NAME
     * for one from a library folder or a path. */
    char *name;
    const char *short_name; /* ping, ini_file, NAME */
    char *path;             /* absolute; NULL if there is only an action plugin */
    enum mb_style style;    /* MB_STYLE_DOCUMENTATION if there is nothing to run */
    bool builtin;           /* Ansible's own, and not a user's module of the same name */
    /* Its action plugin, named in the same way, or NULL. A user's library/copy.py still has the
     * action ansible.builtin.copy, and a user's action_plugins/x.py is ansible.legacy.x. */
    char *action;
    bool borrows_action; /* its route names that plugin, as one that may serve many modules */

    /* For the closure and the packer. */
    char *fqn; /* the name that Python imports it by */
    struct mb_source *source;
    struct mb_search_paths *paths;
};

struct mb_finder *mb_finder_new(const struct mb_finder_settings *settings, struct mb_error *err);
void mb_finder_free(struct mb_finder *finder);

/* `name` is a short name, a collection name, or a file's path (it has a slash, or an extension
 * and is no module's name). Each of `dirs` may hold library/, module_utils/, action_plugins/ and
 * collections/, which come before the configured places. `collections` is the playbook keyword.
 * Both may be NULL. Asking again costs one hash lookup, and gives the same pointer.
 *
 * An unknown name is MB_ERR_NOT_FOUND, with a suggestion; a removed module is MB_ERR_INPUT. */
const struct mb_module *mb_find_module(struct mb_finder *finder, const char *name,
                                       const struct mb_strv *dirs,
                                       const struct mb_strv *collections, struct mb_error *err);

/* Whether an action group, as module_defaults names it after "group/", has the module, which its
 * task calls `written`: 1, 0 or -1. With `validates`, malformed metadata gets a warning. */
int mb_module_in_group(struct mb_finder *finder, const struct mb_module *module,
                       const char *written, const char *group, bool validates,
                       struct mb_error *err);

/* Adds the full name of every module file that can be found, sorted. */
int mb_list_modules(struct mb_finder *finder, const struct mb_strv *dirs, struct mb_strv *names,
                    struct mb_error *err);

/* MB_ERR_NOT_FOUND if no Ansible is installed; MB_ERR_INPUT if the configured root has none. */
const struct mb_installation *mb_finder_installation(struct mb_finder *finder,
                                                     struct mb_error *err);

#endif
