/* template: rendered on the controller, then placed like a copy. */
#include "action/copy_file.h"
#include "action/registry.h"

#include "template/template.h"

#define RENDERING_OPTIONS                                                                          \
    "trim_blocks", "lstrip_blocks", "newline_sequence", "output_encoding", "block_start_string",   \
        "block_end_string", "variable_start_string", "variable_end_string",                        \
        "comment_start_string", "comment_end_string"

struct rendering {
    struct mb_file_copy file;
    char *source;
};

static int start(struct mb_action_context *context, json_t *none, struct mb_error *err)
{
    static const char *const rendering_options[] = {RENDERING_OPTIONS};
    struct rendering *rendering = context->state;
    struct mb_file_copy *file = &rendering->file;
    const char *src = mb_action_text(context, "src");
    bool remote = false;

    (void)none;
    if (mb_action_bool(context, "remote_src", &remote, err) < 0)
        return -1;
    if (remote)
        return mb_fail(err, MB_ERR_INPUT,
                       "a template is read on the controller; leave out remote_src");
    if (!src || !(file->dest = mb_action_text(context, "dest")) || !*file->dest)
        return mb_fail(err, MB_ERR_INPUT, "src and dest are required");
    if (!(rendering->source = mb_find_local(context, "templates", src, err)) ||
        mb_refuse_vault(context, rendering->source, err) < 0 ||
        mb_template_file(context->task->scope, rendering->source, context->args, &file->content,
                         err) < 0)
        return -1;
    for (size_t i = 0; i < MB_COUNT(rendering_options); i++)
        json_object_del(context->args, rendering_options[i]);
    file->mode_from = rendering->source;
    file->name = mb_basename(rendering->source);
    return mb_copy_file(context, mb_action_pass_on, err);
}

static void release(void *state)
{
    struct rendering *rendering = state;

    mb_file_copy_release(&rendering->file);
    free(rendering->source);
}

const struct mb_action mb_action_template = {
    .start = start,
    .reads_names = true,
    .options = (const char *const[]){MB_COPY_OPTIONS, RENDERING_OPTIONS, "remote_src", NULL},
    .state_size = sizeof(struct rendering),
    .release = release,
};
