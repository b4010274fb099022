/* Where Ansible is installed, and under which Python. */
#ifndef MB_MODULE_LOCATE_H
#define MB_MODULE_LOCATE_H

#include "module/installation.h"

/* The file that marks a folder as the root of an Ansible. */
#define MB_RELEASE_FILE "ansible/release.py"

/* Fills in `root`, `python` and `site_dirs`. The argument `root` is mb_installation_find()'s. */
int mb_locate_ansible(struct mb_installation *ansible, const char *root, struct mb_error *err);

#endif
