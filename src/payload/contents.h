/* What a payload holds, taken from its file or from the folder that it was exploded into, so that
 * it can be packed again or compared. Nothing in it is trusted.
 */
#ifndef MB_PAYLOAD_CONTENTS_H
#define MB_PAYLOAD_CONTENTS_H

#include "module/args.h"
#include "module/style.h"
#include "payload/reader.h"

struct mb_code_file {
    char *name; /* as a member: ansible/module_utils/basic.py */
    char *path; /* where it was read, or NULL if that was a zip */
    struct mb_buf text;
};

struct mb_contents {
    enum mb_style style;
    json_t *manifest;           /* with the interpreter that a script's #! line names now */
    json_t *envelope;           /* {"ANSIBLE_MODULE_ARGS": {...}}, or NULL under no_log */
    json_t *environment;        /* names and strings, or NULL */
    struct mb_code_file *files; /* the helpers, and last the module; none if it is native */
    size_t count;
};

#define mb_auto_contents __attribute__((cleanup(mb_contents_free_indirect)))

/* Whether a module's name is the path of a folder or of a payload file. It needs a slash. */
bool mb_names_payload(const char *name);

/* `path` is a folder or a file. Free the result with mb_contents_free(). */
struct mb_contents *mb_contents_read(const char *path, struct mb_error *err);
struct mb_contents *mb_contents_of(const struct mb_reader *reader, struct mb_error *err);
void mb_contents_free(void *item); /* also a table's destructor */
void mb_contents_free_indirect(struct mb_contents **contents);

/* Like mb_args_write(): the saved arguments, with `changes` on top. The _ansible_ keys stay those
 * that the packed Ansible knows, and `with` can turn check mode on, but never off. */
int mb_contents_write_args(const struct mb_contents *contents, json_t *changes,
                           const struct mb_invocation *with, struct mb_buf *out,
                           struct mb_error *err);

/* The manifest of an exploded payload: a new reference. */
json_t *mb_read_folder_manifest(const char *dir, struct mb_error *err);

#endif
