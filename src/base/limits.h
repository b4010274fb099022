/* Every stated limit, each well above real use. docs/security.md lists them for users. */
#ifndef MB_BASE_LIMITS_H
#define MB_BASE_LIMITS_H

#include "base/common.h"

#define MB_MAX_TEXT_FILE (64 * MB_MIB)    /* an inventory, playbook, vars or configuration file */
#define MB_MAX_ARGS (64 * MB_MIB)         /* one task's arguments, as JSON */
#define MB_MAX_VAULT_FILE (1024 * MB_MIB) /* a file to copy; it holds a quarter as much */
#define MB_MAX_PAYLOAD (256 * MB_MIB)
#define MB_MAX_UNPACKED (512 * MB_MIB) /* all the members of a payload together */
#define MB_MAX_MANIFEST MB_MIB
#define MB_MAX_MEMBERS 20000 /* files in a payload */
#define MB_MAX_MEMBER_NAME 1024
#define MB_MAX_MEMBER_DEPTH 64           /* folders in a member's name */
#define MB_MAX_IMPORTS 100000            /* names that one Python file imports */
#define MB_MAX_REDIRECTS 32              /* from one name to the next, in routing files */
#define MB_MAX_DEPTH 200                 /* nesting in JSON and YAML */
#define MB_MAX_VALUES 4000000            /* values in one JSON or YAML document, aliases expanded */
#define MB_MAX_INDENTATION (64 * MB_MIB) /* spaces in JSON that is laid out for people */
#define MB_MAX_HOST_RANGE 1000000        /* hosts from one range expression */
#define MB_MAX_HOSTS 1000000             /* hosts in an inventory */
#define MB_MAX_HOST_ENTRIES 10000000     /* times that an inventory names a host, ranges expanded */
#define MB_MAX_HOST_NAME 255
#define MB_MAX_FOLDER_DEPTH 16      /* folders within an inventory or group_vars/ folder */
#define MB_MAX_REGEX_STEPS 10000000 /* in one match of a regular expression */
#define MB_MAX_REGEX_MEMORY (64 * MB_MIB)
#define MB_MAX_SETTING 2000000 /* a setting that is a count, or seconds (23 days) */
#define MB_MAX_INCLUDE_DEPTH 64
#define MB_MAX_PLAYBOOK_TASKS 500000        /* in one playbook, with all that it imports */
#define MB_MAX_PLAYBOOK_IMPORTS 100000      /* uses of files in one playbook */
#define MB_MAX_PLAYBOOK_ROLES 20000         /* and of roles, which cost more */
#define MB_MAX_YAML_EXPANDED (256 * MB_MIB) /* text in one YAML document, aliases expanded */
#define MB_MAX_YAML_NUMBER 4300             /* characters in one unquoted YAML number */
#define MB_MAX_TEMPLATE_DEPTH 64            /* variables and templates that use one another */
#define MB_MAX_GROWTH_STEPS 7               /* those of them at which a large value grows by half */
#define MB_MAX_RENDERED (256 * MB_MIB)      /* the result of one template */
#define MB_MAX_COMMAND_OUTPUT (64 * MB_MIB) /* from one program that a native module runs */
#define MB_MAX_SLURP (256 * MB_MIB)         /* a file that the native slurp reads */

/* An archive that the controller unpacks for a host. */
#define MB_MAX_ARCHIVE ((uint64_t)16 << 30)
#define MB_MAX_ARCHIVE_ENTRIES 1000000

#endif
