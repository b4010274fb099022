/* Puts one file on a host unless it is there already: the heart of copy and template. */
#ifndef MB_ACTION_COPY_FILE_H
#define MB_ACTION_COPY_FILE_H

#include "action/files.h"

/* The options that every action which places a file takes. */
#define MB_COPY_OPTIONS                                                                            \
    "src", "dest", "backup", "checksum", "decrypt", "directory_mode", "follow", "force",           \
        "validate", "mode", "owner", "group", "seuser", "serole", "selevel", "setype",             \
        "attributes", "attr", "unsafe_writes"

/* An action that places files has this as the first member of its state. */
struct mb_file_copy {
    /* For the action to set. */
    const char *source;    /* a local file; NULL for `content` */
    struct mb_buf content; /* owned */
    const char *name;      /* the file's path below `dest`, should that be a directory */
    const char *dest;
    const char *mode_from; /* the local file that mode=preserve looks at, or NULL */
    bool in_tree;

    struct mb_upload upload;
    char checksum[MB_SHA1_TEXT_SIZE];
    char *path; /* where the file goes */
    bool force, follow, looked_inside;
    json_t *diff;
    mb_step *next;
};

/* `next` gets the result for this file. The call's arguments are those of `copy`. */
int mb_copy_file(struct mb_action_context *context, mb_step *next, struct mb_error *err);

/* A new mapping with those of the call's arguments that `file` takes too, and with `path`. */
json_t *mb_file_args(const struct mb_action_context *context, const char *path, const char *state);

void mb_file_copy_release(void *state);

#endif
