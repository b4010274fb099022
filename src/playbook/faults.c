/* When a fault is told: before the run, as a warning, or only by the task that has it. */
#include "playbook/loader.h"

#include "playbook/tags.h"

/* Sets, since a role that is used twice is loaded twice. True if `message` is new to it. */
static bool add_once(struct mb_loader *loader, json_t **set, const char *message)
{
    if (json_object_get(*set, message))
        return false;
    if (!*set)
        *set = json_object();
    return mb_loader_allocated(loader, mb_json_set(*set, message, json_true()) == 0);
}

static void warn_once(struct mb_loader *loader, const char *message, const char *ending)
{
    struct mb_project *project = loader->project;

    if (add_once(loader, &project->warnings, message))
        mb_log(project->options.log, MB_LOG_WARNING, NULL, "%s%s", message, ending);
}

static void warn_of(struct mb_loader *loader, const char *message)
{
    warn_once(loader, message, " (this fails if it is reached)");
}

void mb_warn(struct mb_loader *loader, struct mb_origin origin, const struct mb_error *err)
{
    mb_auto_free char *message = mb_format("%s:%u: %s", origin.file, origin.line, err->message);

    if (mb_loader_allocated(loader, message))
        warn_once(loader, message, "");
}

void mb_refuse_text(struct mb_loader *loader, const char *message)
{
    /* Ansible reads what an include names only when a host reaches it. */
    if (!loader->prechecking || loader->exhausted)
        add_once(loader, &loader->refusals, message);
    else if (loader->project->options.syntax_check)
        warn_of(loader, message);
}

void mb_note_missing(struct mb_loader *loader)
{
    loader->project->lacks_file |= !loader->prechecking && json_object_size(loader->refusals) == 0;
}

void mb_refuse(struct mb_loader *loader, struct mb_origin origin, const char *format, ...)
{
    mb_auto_buf struct mb_buf message = {0};
    va_list args;

    mb_buf_printf(&message, "%s:%u: ", origin.file, origin.line);
    va_start(args, format);
    mb_buf_vprintf(&message, format, args);
    va_end(args);
    if (mb_loader_allocated(loader, !message.failed))
        mb_refuse_text(loader, message.data);
}

void mb_refuse_error(struct mb_loader *loader, struct mb_origin origin, const struct mb_error *err)
{
    if (mb_loader_allocated(loader, err->code != MB_ERR_MEMORY))
        mb_refuse(loader, origin, "%s", err->message);
}

static bool is_among(const struct mb_node *node, const struct mb_nodes *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == node)
            return true;
    return false;
}

static bool may_be_skipped(const struct mb_node *node)
{
    return mb_node_own(node, MB_KW_WHEN) || mb_node_loops(node);
}

bool mb_is_sure_to_come_up(const struct mb_loader *loader, const struct mb_node *node)
{
    struct mb_error ignored;

    if (node->is_handler || (node->play && !node->play->has_hosts))
        return false;
    for (const struct mb_node *at = node; at->parent; at = at->parent) {
        bool has_own_tags = at == node || mb_node_is_include(at);

        if ((at != node && may_be_skipped(at)) || is_among(at, &at->parent->rescue) ||
            (has_own_tags && (mb_tags_need_scope(at) ||
                              mb_tags_select(loader->project->options.config, at, &ignored) <= 0)))
            return false;
    }
    return true;
}

void mb_defer_fault(struct mb_loader *loader, const struct mb_node *node, struct mb_origin origin,
                    const struct mb_error *err)
{
    bool is_ours = err->code == MB_ERR_UNSUPPORTED;

    if (!mb_loader_allocated(loader, err->code != MB_ERR_MEMORY) || loader->is_running ||
        !(is_ours || loader->project->options.syntax_check))
        return;

    mb_auto_free char *message = mb_format("%s:%u: %s", origin.file, origin.line, err->message);
    if (!mb_loader_allocated(loader, message))
        return;
    if (is_ours && !may_be_skipped(node) && mb_is_sure_to_come_up(loader, node))
        add_once(loader, &loader->refusals, message);
    else
        warn_of(loader, message);
}
