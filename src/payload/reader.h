/* Opens a payload to look at it. Nothing in it is run, and nothing in it is trusted. */
#ifndef MB_PAYLOAD_READER_H
#define MB_PAYLOAD_READER_H

#include "data/json.h"
#include "format/zip.h"

/* How the name of each module that Ansible keeps starts. */
#define MB_ANSIBLE_PREFIX "AnsiballZ_"

/* `{0}` is valid and empty. A wrapper that Ansible kept (AnsiballZ_NAME.py) reads like a payload of
 * ours: its zip gains a manifest, its arguments, and the __main__.py that runs them. So does a
 * script or a binary that Ansible kept. */
struct mb_reader {
    struct mb_buf file;
    struct mb_buf environment, args_beside; /* the text of the files beside it; empty for none */
    struct mb_zip zip;
    json_t *manifest;
    bool ansiballz;
    size_t gained; /* how many members, at the end of the zip, the file itself lacks */
    struct mb_buf wrapped_zip, wrapped_args, made_manifest;
};

#define mb_auto_reader __attribute__((cleanup(mb_reader_close)))

/* mb_reader_close() is due even after a failure. */
int mb_reader_open(struct mb_reader *reader, const char *path, struct mb_error *err);

/* The same, once the caller has filled in the first three members for the file at `path`. */
int mb_reader_parse(struct mb_reader *reader, const char *path, struct mb_error *err);

/* Adds the text of a file that holds this environment. */
void mb_write_environment(struct mb_buf *out, const json_t *environment);

/* The files that may lie beside the payload at `path`, for the caller to free. */
char *mb_environment_path(const char *path);
char *mb_args_path(const char *path);

void mb_reader_close(struct mb_reader *reader);

/* Adds the words of the #! line of the script `text`. `path` is for messages. */
int mb_read_shebang(const struct mb_buf *text, const char *path, struct mb_strv *words,
                    struct mb_error *err);

/* A new reference to the manifest in `text`, if it is of a format that we know. */
json_t *mb_manifest_parse(const struct mb_buf *text, struct mb_error *err);

#endif
