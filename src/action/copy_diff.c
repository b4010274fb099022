#include "action/copy_diff.h"

#include "action/module.h"
#include "base/text.h"

/* Ansible's default for max_diff_size. */
#define MAX_DIFF_SIZE 104448

/* Sets one side of the diff, or else the key that says why it cannot be shown. */
static int set_side(json_t *diff, bool after, const struct mb_buf *text, const char *header)
{
    if (text->len > MAX_DIFF_SIZE)
        return mb_json_set(diff, after ? "src_larger" : "dst_larger", json_integer(MAX_DIFF_SIZE));
    if (memchr(mb_buf_str(text), '\0', text->len))
        return mb_json_set(diff, after ? "src_binary" : "dst_binary", json_integer(1));
    if (header &&
        mb_json_set(diff, after ? "after_header" : "before_header", mb_json_string(header)) < 0)
        return -1;
    return mb_json_set(diff, after ? "after" : "before", mb_json_from_buf(text));
}

static mb_waits int add_old_side(struct mb_action_context *context, const char *path,
                                 const json_t *old, json_t *diff, struct mb_error *err)
{
    mb_auto_buf struct mb_buf before = {0};
    int failed = 0;

    if (mb_json_to_double(json_object_get(old, "size")) > MAX_DIFF_SIZE) {
        failed = mb_json_set(diff, "dst_larger", json_integer(MAX_DIFF_SIZE));
    } else if (!mb_member_true(old, "isreg")) {
        failed = mb_json_set(diff, "before", mb_json_string(""));
    } else {
        struct mb_module_run slurp = {.name = "ansible.legacy.slurp",
                                      .args = json_pack("{s:o}", "src", mb_json_string(path)),
                                      .is_probe = true};
        json_auto_t *result = mb_execute_module(context, &slurp, err);
        const char *encoded = mb_json_get_string(result, "content");

        if (!result)
            return -1;
        if (encoded && mb_decode_base64(&before, encoded, strlen(encoded)))
            failed = set_side(diff, false, &before, path);
    }
    return failed ? mb_fail_memory(err) : 0;
}

mb_waits json_t *mb_copy_diff(struct mb_action_context *context, const struct mb_file_copy *file,
                              const char *path, const json_t *old, struct mb_error *err)
{
    mb_auto_buf struct mb_buf start = {0};
    json_auto_t *diff = json_object();

    if (!file->content && mb_read_start(file->source, MAX_DIFF_SIZE + 1, &start, err) < 0)
        return NULL;
    if (set_side(diff, true, file->content ? file->content : &start,
                 file->source ? file->source : path) < 0)
        return mb_fail_memory_null(err);
    return add_old_side(context, path, old, diff, err) < 0 ? NULL : mb_take(&diff);
}
