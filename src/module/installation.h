/* The user's own Ansible, found and described without starting Python. */
#ifndef MB_MODULE_INSTALLATION_H
#define MB_MODULE_INSTALLATION_H

#include "base/strv.h"

/* As a root, this means to use no Ansible even if one is installed. */
#define MB_NO_ANSIBLE "none"

struct mb_installation {
    char *root;       /* absolute; holds the `ansible` package */
    char *version;    /* "2.14.18" */
    char *python_min; /* the oldest Python that its modules run on: "2.7", "3.9" */
    char *python;     /* the interpreter that it runs under itself, or NULL if that is unknown */
    struct mb_strv site_dirs;     /* where that interpreter finds packages; `root` is the first */
    struct mb_strv internal_args; /* the _ansible_ keys that its modules accept, less the prefix */
};

/* With a NULL `root`, looks in PYTHONPATH, behind each `ansible` on PATH, in the active virtualenv
 * or conda environment, then where pipx, pip and apt install. MB_ERR_NOT_FOUND if there is none. */
struct mb_installation *mb_installation_find(const char *root, struct mb_error *err);
void mb_installation_free(struct mb_installation *installation);

#endif
