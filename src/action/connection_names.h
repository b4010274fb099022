/* Ansible's names for connection and become plugins, and what modball has for each. */
#ifndef MB_ACTION_CONNECTION_NAMES_H
#define MB_ACTION_CONNECTION_NAMES_H

#include "config/config.h"
#include "host/engine.h"

/* The part of `name` after its collection, if that is one whose plugins modball stands in for. */
const char *mb_short_plugin_name(const char *name);

/* These refuse by name what modball does not support, so a playbook can be checked beforehand. */
int mb_parse_connection(const char *name, enum mb_transport_kind *kind, struct mb_error *err);
int mb_parse_become_method(const char *name, enum mb_become_method *method, struct mb_error *err);

/* Does that for the value of a setting, if it is one of those two. */
int mb_check_plugin(enum mb_setting id, const char *value, struct mb_error *err);

#endif
