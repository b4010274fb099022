/* template: rendered on the controller, then copied. */
#include "action/copy_file.h"
#include "action/registry.h"

#include "template/templar.h"
#include "template/template.h"

#define RENDERING_OPTIONS                                                                          \
    "trim_blocks", "lstrip_blocks", "newline_sequence", "output_encoding", "block_start_string",   \
        "block_end_string", "variable_start_string", "variable_end_string",                        \
        "comment_start_string", "comment_end_string"

static mb_waits json_t *run(struct mb_action_context *context, struct mb_error *err)
{
    static const char *const rendering_options[] = {RENDERING_OPTIONS};
    __attribute__((cleanup(mb_buf_wipe))) struct mb_buf content = {0};
    const char *src = mb_action_text(context, "src"), *dest = mb_action_text(context, "dest");
    bool remote = false;

    if (mb_action_bool(context, "remote_src", &remote, err) < 0)
        return NULL;
    if (remote)
        return mb_fail_null(err, MB_ERR_INPUT,
                            "a template is read on the controller; leave out remote_src");
    if (!src || !dest || !*dest)
        return mb_fail_null(err, MB_ERR_INPUT, "src and dest are required");

    mb_auto_free char *source = mb_find_local(context, "templates", src, err);
    if (!source)
        return NULL;
    if (mb_template_file(context->task->scope, source, context->args, &content, err) < 0) {
        /* Playbooks for an older Ansible look for the name of its exception. */
        if (err->code == MB_ERR_UNDEFINED &&
            mb_templar_rules(mb_runtime_templar(context->runtime)) == MB_RULES_INSTALLED)
            mb_fail_within(err, "AnsibleUndefinedVariable");
        return NULL;
    }
    for (size_t i = 0; i < MB_COUNT(rendering_options); i++)
        json_object_del(context->args, rendering_options[i]);

    struct mb_file_copy file = {
        .source = source, .content = &content, .name = mb_basename(source), .dest = dest};
    return mb_copy_file(context, &file, err);
}

const struct mb_action mb_action_template = {
    .run = run,
    .reads_names = true,
    .options = (const char *const[]){MB_COPY_OPTIONS, RENDERING_OPTIONS, "remote_src", NULL},
};
