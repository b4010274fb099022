/* The stubs that are installed, and the native modules that they have. */
#ifndef MB_PAYLOAD_STUBS_H
#define MB_PAYLOAD_STUBS_H

#include "format/frame.h"

/* Read-only to callers, and lasts as long as the mb_stubs that it came from. */
struct mb_stub {
    char *arch;
    char *path;
    struct mb_buf image;
    unsigned char digest[MB_DIGEST_SIZE]; /* through mb_stub_digest() only */
    bool has_digest;
};

/* Copies `dirs`, the directories to search in order. Nothing is read until it is asked for. */
struct mb_stubs *mb_stubs_new(const struct mb_strv *dirs, struct mb_error *err);
void mb_stubs_free(struct mb_stubs *stubs);

/* These read a stub once. If there is none, the error is MB_ERR_NOT_FOUND, and says which exist and
 * how to build another. `system` and `machine` are from uname -s and -m, and need not be trusted.
 */
struct mb_stub *mb_stubs_load(struct mb_stubs *stubs, const char *arch, struct mb_error *err);
struct mb_stub *mb_stubs_for_host(struct mb_stubs *stubs, const char *system, const char *machine,
                                  bool big_endian, struct mb_error *err);

/* The image's SHA-256, worked out on first need. */
const unsigned char *mb_stub_digest(struct mb_stub *stub);

/* The path of the stub for this machine, for the caller to free. */
char *mb_stubs_local_path(const struct mb_stubs *stubs, struct mb_error *err);

/* The native modules, borrowed: [{"name", "summary", "options": [{"name", "type", "aliases",
 * "default", "choices", "required", "implemented"}]}]. It is built in, so it needs no stub. */
const json_t *mb_stubs_modules(struct mb_stubs *stubs, struct mb_error *err);

/* Whether there is a native module of this short name that implements every member of `args`, which
 * may be NULL. Members that start with "_ansible_" do not count. */
bool mb_stubs_support(struct mb_stubs *stubs, const char *module, const json_t *args);

#endif
