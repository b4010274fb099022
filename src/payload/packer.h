/* Packs modules. A payload is [head][code][args][zip directory], as modball-payload(5) specifies.
 * The code, a "bundle", is built once and serves every task and host; what remains to do for each
 * task costs little more than a copy of its arguments.
 */
#ifndef MB_PAYLOAD_PACKER_H
#define MB_PAYLOAD_PACKER_H

#include "format/frame.h"
#include "module/finder.h"

struct mb_contents;

#define MB_PAYLOAD_FORMAT 1

/* The members that are the payload's own. */
#define MB_MAIN "__main__.py"
#define MB_MANIFEST "manifest.json"
#define MB_ARGS "args"

/* The text of every payload's MB_MAIN. */
const char *mb_payload_main(size_t *len);

/* A run of bytes that many payloads share, named by its SHA-256. */
struct mb_chunk {
    unsigned char digest[MB_DIGEST_SIZE];
    struct mb_buf bytes;
};

/* Sets the digest, once the bytes are complete. Fails if the buffer has. */
int mb_chunk_seal(struct mb_chunk *chunk, struct mb_error *err);

/* Fills the zeroed `head` with what makes a payload run under `python`: a shell command line
 * (so quote an odd path), or NULL for the python3 on PATH. The caller frees head->bytes. */
int mb_python_head(struct mb_chunk *head, const char *python, struct mb_error *err);

struct mb_bundle_file {
    const char *name; /* in the zip: ansible/module_utils/basic.py */
    const char *path; /* of its source on this machine; NULL if it was generated */
    const char *text;
    size_t len;
    bool core; /* part of the first chunk, which every Python module shares */
};

/* Read-only to callers. */
struct mb_bundle {
    enum mb_style style;
    json_t *manifest;
    struct mb_bundle_file *files; /* every member, as it is before compression */
    size_t file_count;
    const struct mb_chunk **chunks; /* the core, then one for each other member */
    size_t chunk_count;
    size_t size; /* of all the chunks */
};

/* `finder` is borrowed. Bundles and chunks last as long as the packer. */
struct mb_packer *mb_packer_new(struct mb_finder *finder, struct mb_error *err);
void mb_packer_free(struct mb_packer *packer);

/* Asking again costs one hash lookup. Without `deflate` every member is stored, for a Python that
 * lacks zlib. PowerShell and documentation are MB_ERR_UNSUPPORTED. */
struct mb_bundle *mb_pack_module(struct mb_packer *packer, const struct mb_module *module,
                                 bool deflate, struct mb_error *err);

/* For the stub's own module of this short name, which the caller knows to exist. */
struct mb_bundle *mb_pack_native(struct mb_packer *packer, const char *name, struct mb_error *err);

/* These give contents that last as long as the packer: see contents.h. The first reads each path
 * once. The second takes over `contents`, which may be NULL after a failure. */
const struct mb_contents *mb_packer_open(struct mb_packer *packer, const char *path,
                                         struct mb_error *err);
const struct mb_contents *mb_packer_adopt(struct mb_packer *packer, struct mb_contents *contents,
                                          struct mb_error *err);

/* Packs such contents again, with this version's MB_MAIN. */
struct mb_bundle *mb_pack_contents(struct mb_packer *packer, const struct mb_contents *contents,
                                   bool deflate, struct mb_error *err);

/* One task's payload. The file is the caller's head, the bundle's chunks, then these in order. */
struct mb_payload {
    struct mb_buf args; /* the `args` member; empty if there is none */
    const struct mb_chunk *directory;
    struct mb_buf end;
    size_t size; /* of the whole file */
};

/* Fills the zeroed `payload`. `args` is from mb_args_write(), or NULL to leave that member out.
 * mb_payload_free() is due even after a failure. */
int mb_payload_make(struct mb_payload *payload, struct mb_bundle *bundle, size_t head_size,
                    const struct mb_buf *args, struct mb_error *err);
void mb_payload_free(struct mb_payload *payload);

/* Adds the whole file to `out`. */
int mb_payload_write(struct mb_buf *out, const char *head, size_t head_size,
                     struct mb_bundle *bundle, const struct mb_buf *args, struct mb_error *err);

#endif
