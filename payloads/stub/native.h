/* The native modules, as the rest of the stub sees them. Module authors read native/module.h. */
#ifndef MB_STUB_NATIVE_H
#define MB_STUB_NATIVE_H

#include "data/json.h"

struct native_module;

/* Takes a short name ("ping"), a full one (ansible.builtin.ping, ansible.posix.mount) or the one
 * that Python imports it by. NULL if there is no such module. */
const struct native_module *native_find(const char *name);

uint32_t native_source_crc(const struct native_module *module);

/* False if `args` asks for something that the real module does and this one would refuse. */
bool native_supports(const struct native_module *module, const json_t *args);

/* Runs the module in this process on `args`, the contents of ANSIBLE_MODULE_ARGS, which it borrows.
 * Prints one line of ASCII JSON and calls exit(): 0, or 1 if the module failed. Unless `live_fd` is
 * -1, the output of a command is also written there as it comes. */
_Noreturn void native_run(const struct native_module *module, json_t *args, int live_fd);

/* A new reference to [{"name", "summary", "small", "options": [{"name", "type", "aliases",
 * "default", "choices", "required", "implemented"}]}]. An option that is implemented in part also
 * has "members", and a module may have "aliases", among them its name in a collection. Options that
 * start with "_" are for actions to send. */
json_t *native_describe(void);

#endif
