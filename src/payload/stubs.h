/* The stubs that are installed, and the native modules that they have. */
#ifndef MB_PAYLOAD_STUBS_H
#define MB_PAYLOAD_STUBS_H

#include "format/frame.h"

/* Read-only to callers, and lasts as long as the mb_stubs that it came from. */
struct mb_stub {
    char *arch;
    char *path;
    bool full; /* it has every native module */
    struct mb_buf image;
    unsigned char digest[MB_DIGEST_SIZE]; /* through mb_stub_digest() only */
    bool has_digest;
};

/* Copies `dirs`, the directories to search in order. Nothing is read until it is asked for. */
struct mb_stubs *mb_stubs_new(const struct mb_strv *dirs, struct mb_error *err);
void mb_stubs_free(struct mb_stubs *stubs);

/* Reads a stub once: that for `arch`, which need not be trusted, or else a plainer one. Without
 * `full` it is the small one, if that is installed. If there is none, the error is
 * MB_ERR_NOT_FOUND, and says which exist and how to build another. */
struct mb_stub *mb_stubs_load(struct mb_stubs *stubs, const char *arch, bool full,
                              struct mb_error *err);

/* The image's SHA-256, worked out on first need. */
const unsigned char *mb_stub_digest(struct mb_stub *stub);

/* The path of the full stub for this machine, for the caller to free. */
char *mb_stubs_local_path(const struct mb_stubs *stubs, struct mb_error *err);

/* The native modules, borrowed: [{"name", "summary", "small", "options": [{"name", "type",
 * "aliases", "default", "choices", "required", "implemented"}]}]. It is built in, so it needs no
 * stub. */
const json_t *mb_stubs_modules(struct mb_stubs *stubs, struct mb_error *err);

/* The one of those that goes by `name`, borrowed; or NULL. `name` may be NULL. */
const json_t *mb_stubs_module(struct mb_stubs *stubs, const char *name);

/* Whether that is the name or an alias of this module or option. */
bool mb_native_goes_by(const json_t *entry, const char *name);

/* The short name of the native module that stands for `module`, borrowed; or NULL. That is a
 * builtin's short name, or a full one in a collection: ansible.posix.mount. */
const char *mb_stubs_twin(struct mb_stubs *stubs, const char *module);

/* Whether there is a native module of this short name that implements every member of `args`, which
 * may be NULL. Members that start with "_ansible_" do not count. */
bool mb_stubs_support(struct mb_stubs *stubs, const char *module, const json_t *args);

/* Whether that module knows this option, and does not implement it with this value. */
bool mb_stubs_lack(struct mb_stubs *stubs, const char *module, const char *option,
                   const json_t *value);

/* Whether only the full stub has the native module of this short name, which may be NULL. */
bool mb_stubs_need_full(struct mb_stubs *stubs, const char *module);

#endif
