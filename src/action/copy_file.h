/* Puts one file on a host unless it is there already: the heart of copy and template. */
#ifndef MB_ACTION_COPY_FILE_H
#define MB_ACTION_COPY_FILE_H

#include "action/compare.h"
#include "action/files.h"

/* The options that every action which copies a file takes. */
#define MB_COPY_OPTIONS                                                                            \
    "src", "dest", "backup", "checksum", "decrypt", "directory_mode", "follow", "force",           \
        "validate", "mode", "owner", "group", "seuser", "serole", "selevel", "setype",             \
        "attributes", "attr", "unsafe_writes"

/* All borrowed. */
struct mb_file_copy {
    const char *source;           /* the local file that it comes from, or NULL */
    const struct mb_buf *content; /* what to send; NULL for what `source` holds */
    const char *name;             /* its path below `dest`, should that be a directory; or NULL */
    const char *dest;
    bool in_tree;
    /* One that lists it at `index`, or NULL. Copying its first file is what asks the host. */
    struct mb_comparison *comparison;
    size_t index;
};

/* The result for this file. The context's arguments are those of `copy`. */
mb_waits json_t *mb_copy_file(struct mb_action_context *context, const struct mb_file_copy *given,
                              struct mb_error *err);

/* Adds the file to a comparison, as due at `path`. */
mb_waits int mb_list_file(struct mb_action_context *context, const struct mb_file_copy *file,
                          const char *path, struct mb_comparison *comparison, struct mb_error *err);

/* A new mapping with those of the context's arguments that `file` takes too, and with `path`. */
json_t *mb_file_args(const struct mb_action_context *context, const char *path, const char *state);

#endif
