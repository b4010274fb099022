#include "strategy/handlers.h"

#include "base/log.h"

struct mb_handler {
    struct mb_node *task; /* held */
    char *name;           /* evaluated; empty if it has none */
    struct mb_strv topics;
    size_t order;   /* unlike its index, this holds while other hosts add handlers */
    bool *notified; /* by position; NULL until the first notification */
};

/* A name that tasks have notified. Which handlers it means is decided at the flush. */
struct mb_notice {
    char *name;
    bool *notified; /* by position */
};

static mb_waits char *evaluate_name(struct mb_variable_manager *vars, const struct mb_node *task)
{
    json_t *written = mb_node_own(task, MB_KW_NAME);
    struct mb_buf text = {0};
    struct mb_error err;
    json_auto_t *name = written ? mb_evaluate_without_host(vars, task, written, &err) : NULL;

    if (name)
        mb_json_add_str(&text, name);
    else if (written && !mb_node_own(task, MB_KW_LISTEN))
        mb_log(vars->project->options.log, MB_LOG_WARNING, NULL,
               "Handler '%s' is unusable, since its name is evaluated for no particular host: "
               "%s:%u: %s",
               json_string_value(written), task->origin.file, task->origin.line, err.message);
    return mb_buf_take(&text);
}

/* Only the last use of a role answers to a name, so an earlier use's handler need not stay. */
static void supersede(struct mb_handlers *handlers, size_t index, struct mb_node *task)
{
    struct mb_handler handler = handlers->items[index];
    size_t last = handlers->count - 1;

    mb_node_hold(task);
    mb_node_release(handler.task);
    handler.task = task;
    handler.order = ++handlers->last_order;
    memmove(&handlers->items[index], &handlers->items[index + 1], (last - index) * sizeof handler);
    handlers->items[last] = handler;
}

static mb_waits int add_handler(struct mb_handlers *handlers, struct mb_variable_manager *vars,
                                struct mb_node *task, struct mb_error *err)
{
    mb_auto_free char *name = evaluate_name(vars, task);

    if (!name)
        return mb_fail_memory(err);
    for (size_t i = 0; i < handlers->count && *name; i++) {
        const struct mb_handler *known = &handlers->items[i];

        if (known->task->source == task->source && mb_streq(known->name, name)) {
            supersede(handlers, i, task);
            return 0;
        }
    }
    if (!mb_grow(&handlers->items, handlers->count, sizeof *handlers->items))
        return mb_fail_memory(err);

    struct mb_handler *handler = &handlers->items[handlers->count++];
    *handler =
        (struct mb_handler){.task = task, .name = mb_take(&name), .order = ++handlers->last_order};
    mb_node_hold(task);
    mb_read_names(mb_node_own(task, MB_KW_LISTEN), &handler->topics);
    return mb_strv_check(&handler->topics, err);
}

/* A block or an import among handlers is no handler itself, but each task in it is. */
static mb_waits int add_listed(struct mb_handlers *handlers, struct mb_variable_manager *vars,
                               const struct mb_nodes *list, struct mb_error *err)
{
    for (size_t i = 0; i < list->count; i++) {
        struct mb_node *node = list->items[i];

        if ((node->kind == MB_NODE_BLOCK ? add_listed(handlers, vars, &node->body, err)
                                         : add_handler(handlers, vars, node, err)) < 0)
            return -1;
    }
    return 0;
}

mb_waits int mb_handlers_add(struct mb_handlers *handlers, struct mb_variable_manager *vars,
                             struct mb_node *tree, struct mb_error *err)
{
    const struct mb_nodes *lists[] = {&tree->body, &tree->rescue, &tree->always};

    for (size_t i = 0; i < MB_COUNT(lists); i++)
        for (size_t j = 0; j < lists[i]->count; j++)
            if (mb_handlers_add(handlers, vars, lists[i]->items[j], err) < 0)
                return -1;
    return add_listed(handlers, vars, &tree->handlers, err);
}

mb_waits int mb_handlers_add_play(struct mb_handlers *handlers, struct mb_variable_manager *vars,
                                  struct mb_node *play, struct mb_error *err)
{
    const struct mb_nodes *main = &play->body.items[MB_SECTION_MAIN]->body;
    size_t listed = 0;

    handlers->batch_size = vars->play_hosts.batch.count;
    /* Listed roles, then the play's own, then imported roles. */
    for (; listed < main->count && main->items[listed]->kind == MB_NODE_ROLE; listed++)
        if (mb_handlers_add(handlers, vars, main->items[listed], err) < 0)
            return -1;
    if (add_listed(handlers, vars, &play->handlers, err) < 0)
        return -1;
    for (size_t section = 0; section < MB_SECTION_COUNT; section++) {
        const struct mb_nodes *tasks = &play->body.items[section]->body;

        for (size_t i = section == MB_SECTION_MAIN ? listed : 0; i < tasks->count; i++)
            if (mb_handlers_add(handlers, vars, tasks->items[i], err) < 0)
                return -1;
    }
    return 0;
}

static bool has_prefixed_name(const char *prefix, const char *name, const char *wanted)
{
    const char *rest = mb_after(wanted, prefix);

    return rest && mb_streq(mb_after(rest, " : "), name);
}

static bool has_name(const struct mb_handler *handler, const char *wanted)
{
    const struct mb_role *role = mb_node_role(handler->task);

    if (!*handler->name)
        return false;
    return mb_streq(handler->name, wanted) ||
           (role && (has_prefixed_name(role->name, handler->name, wanted) ||
                     has_prefixed_name(mb_role_short_name(role), handler->name, wanted)));
}

static bool listens(const struct mb_handler *handler, const char *topic)
{
    return mb_strv_has(&handler->topics, topic);
}

/* Of handlers with one name, a later list's beats an earlier list's, and within a list the first
 * wins. */
static bool is_shadowed(const struct mb_handlers *handlers, const struct mb_handler *handler,
                        bool (*answers)(const struct mb_handler *, const char *), const char *name)
{
    for (size_t i = 0; i < handlers->count && *handler->name; i++) {
        const struct mb_handler *rival = &handlers->items[i];
        bool same_list = rival->task->parent == handler->task->parent;

        if ((same_list ? rival < handler : rival > handler) &&
            mb_streq(rival->name, handler->name) && answers(rival, name))
            return true;
    }
    return false;
}

static int fail_unknown(const struct mb_handlers *handlers, const char *name, struct mb_error *err)
{
    struct mb_suggestion suggestion = {.typed = name};

    for (size_t i = 0; i < handlers->count; i++)
        mb_suggest(&suggestion, handlers->items[i].name);
    mb_fail(err, MB_ERR_NOT_FOUND,
            "The requested handler '%s' was not found in either the main handlers list nor in the "
            "listening handlers list",
            name);
    return *suggestion.best
               ? mb_fail(err, err->code, "%s; did you mean '%s'?", err->message, suggestion.best)
               : -1;
}

static bool is_meant(const struct mb_handlers *handlers, const struct mb_handler *handler,
                     const char *name)
{
    return (has_name(handler, name) && !is_shadowed(handlers, handler, has_name, name)) ||
           (listens(handler, name) && !is_shadowed(handlers, handler, listens, name));
}

const struct mb_node *mb_handlers_find(const struct mb_handlers *handlers, const char *wanted,
                                       size_t *index, const char **name)
{
    while (*index < handlers->count) {
        const struct mb_handler *handler = &handlers->items[(*index)++];

        if (is_meant(handlers, handler, wanted)) {
            *name = handler->name;
            return handler->task;
        }
    }
    return NULL;
}

static int mark(const struct mb_handlers *handlers, bool **notified,
                const struct mb_host_state *state, struct mb_error *err)
{
    if (!*notified && !(*notified = calloc(handlers->batch_size, sizeof(bool))))
        return mb_fail_memory(err);
    (*notified)[state->in_batch.position] = true;
    return 0;
}

static int save_notice(struct mb_handlers *handlers, const struct mb_host_state *state,
                       const char *name, struct mb_error *err)
{
    for (size_t i = 0; i < handlers->notice_count; i++)
        if (mb_streq(handlers->notices[i].name, name))
            return mark(handlers, &handlers->notices[i].notified, state, err);

    mb_auto_free char *copy = strdup(name);
    if (!copy || !mb_grow(&handlers->notices, handlers->notice_count, sizeof *handlers->notices))
        return mb_fail_memory(err);

    struct mb_notice *notice = &handlers->notices[handlers->notice_count++];
    *notice = (struct mb_notice){.name = mb_take(&copy)};
    return mark(handlers, &notice->notified, state, err);
}

int mb_handlers_notify(struct mb_handlers *handlers, const struct mb_host_state *state,
                       const char *name, bool at_once, struct mb_error *err)
{
    bool found = false;

    for (size_t i = 0; i < handlers->count; i++) {
        if (!is_meant(handlers, &handlers->items[i], name))
            continue;
        if (!at_once)
            return save_notice(handlers, state, name, err);
        if (mark(handlers, &handlers->items[i].notified, state, err) < 0)
            return -1;
        found = true;
    }
    return found ? 0 : fail_unknown(handlers, name, err);
}

int mb_handlers_deliver(struct mb_handlers *handlers, const struct mb_host_set *set,
                        struct mb_error *err)
{
    for (size_t i = 0; i < handlers->notice_count; i++) {
        const struct mb_notice *notice = &handlers->notices[i];

        for (size_t j = 0; notice->notified && j < set->count; j++) {
            const struct mb_host_state *state = set->items[j];

            if (!notice->notified[state->in_batch.position])
                continue;
            notice->notified[state->in_batch.position] = false;
            if (mb_handlers_notify(handlers, state, notice->name, true, err) < 0)
                return -1;
        }
    }
    return 0;
}

int mb_handlers_next(struct mb_handlers *handlers, size_t *order, const struct mb_host_set *set,
                     struct mb_node **task, struct mb_host_set *due, struct mb_error *err)
{
    for (size_t i = 0; i < handlers->count; i++) {
        const struct mb_handler *handler = &handlers->items[i];

        for (size_t j = 0; handler->order > *order && handler->notified && j < set->count; j++) {
            bool *notified = &handler->notified[set->items[j]->in_batch.position];

            if (!*notified || !mb_host_active(set->items[j]))
                continue;
            *notified = false;
            if (mb_host_set_add(due, set->items[j], err) < 0)
                return -1;
        }
        if (due->count > 0) {
            *order = handler->order;
            mb_node_hold(*task = handler->task);
            return 1;
        }
    }
    return 0;
}

void mb_handlers_free(struct mb_handlers *handlers)
{
    for (size_t i = 0; i < handlers->count; i++) {
        mb_node_release(handlers->items[i].task);
        free(handlers->items[i].name);
        mb_strv_free(&handlers->items[i].topics);
        free(handlers->items[i].notified);
    }
    for (size_t i = 0; i < handlers->notice_count; i++) {
        free(handlers->notices[i].name);
        free(handlers->notices[i].notified);
    }
    free(handlers->items);
    free(handlers->notices);
    *handlers = (struct mb_handlers){0};
}
