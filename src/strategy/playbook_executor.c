#include "strategy/playbook_executor.h"

#include "strategy/failure.h"
#include "strategy/play.h"

struct mb_playbook {
    struct mb_variable_manager vars;
    struct mb_loader loader;
    struct mb_nodes files; /* the roots of their trees */
};

struct mb_playbook *mb_playbook_new(const struct mb_play_options *options, struct mb_error *err)
{
    struct mb_playbook *playbook = calloc(1, sizeof *playbook);

    if (!playbook) {
        mb_fail_memory(err);
        return NULL;
    }
    mb_variable_manager_init(&playbook->vars, options);
    playbook->loader.vars = &playbook->vars;
    return playbook;
}

void mb_playbook_free(struct mb_playbook *playbook)
{
    if (!playbook)
        return;
    for (size_t i = 0; i < playbook->files.count; i++)
        mb_node_release(playbook->files.items[i]);
    free(playbook->files.items);
    mb_loader_free(&playbook->loader);
    mb_variable_manager_free(&playbook->vars);
    free(playbook);
}

int mb_playbook_load(struct mb_playbook *playbook, const char *path, struct mb_strv *refusals,
                     struct mb_error *err)
{
    struct mb_nodes *files = &playbook->files;

    if (!mb_grow(&files->items, files->count, sizeof(struct mb_node *)))
        return mb_fail_memory(err);

    struct mb_node *root = mb_node_root(NULL, MB_NODE_PLAYBOOK, NULL, (struct mb_origin){"?", 0});
    if (!root)
        return mb_fail_memory(err);
    files->items[files->count++] = root;
    mb_load_playbook(&playbook->loader, root, path);
    return mb_loader_finish(&playbook->loader, refusals, err);
}

int mb_playbook_load_text(struct mb_playbook *playbook, const char *path, const char *text,
                          size_t len, struct mb_strv *refusals, struct mb_error *err)
{
    if (mb_document_from_text(&playbook->vars.documents, path, text, len, err))
        return mb_playbook_load(playbook, path, refusals, err);
    mb_strv_add(refusals, err->message);
    return mb_strv_check(refusals, err);
}

static int list_hosts(struct mb_variable_manager *vars, const struct mb_node *node,
                      struct mb_error *err)
{
    if (node->kind == MB_NODE_PLAYBOOK) {
        for (size_t i = 0; i < node->body.count; i++)
            if (list_hosts(vars, node->body.items[i], err) < 0)
                return -1;
        return 0;
    }

    mb_auto_hosts struct mb_hosts hosts = {0};
    json_auto_t *name = mb_play_select_hosts(vars, node, &hosts, err);
    if (name)
        vars->options.events->play(vars->options.context, json_string_value(name), &hosts);
    return name ? 0 : -1;
}

int mb_playbook_list_hosts(struct mb_playbook *playbook, struct mb_error *err)
{
    for (size_t i = 0; i < playbook->files.count; i++)
        if (list_hosts(&playbook->vars, playbook->files.items[i], err) < 0)
            return -1;
    return 0;
}

static int run_plays(struct mb_run *run, struct mb_node *node, bool is_last, struct mb_error *err)
{
    if (node->kind == MB_NODE_PLAY)
        return mb_run_play(run, node, is_last, err);
    for (size_t i = 0; i < node->body.count && !run->halt && !mb_run_cancelled(run); i++)
        if (run_plays(run, node->body.items[i], is_last && i + 1 == node->body.count, err) < 0)
            return -1;
    return 0;
}

static bool had_a_task(const struct mb_host_state *state)
{
    return state && memcmp(&state->recap, &(struct mb_recap){0}, sizeof state->recap) != 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(struct mb_host_state *const *)a)->name,
                  (*(struct mb_host_state *const *)b)->name);
}

static int recap(const struct mb_run *run, struct mb_error *err)
{
    mb_auto_host_set struct mb_host_set set = {0};

    if (mb_host_set_filter(&run->vars->host_states.by_index, had_a_task, &set, err) < 0)
        return -1;
    if (set.count > 1)
        qsort(set.items, set.count, sizeof(struct mb_host_state *), compare_names);
    for (size_t i = 0; i < set.count; i++)
        run->events->recap(run->context, set.items[i]->name, &set.items[i]->recap);
    return 0;
}

int mb_playbook_run(struct mb_playbook *playbook, enum mb_play_outcome *outcome,
                    struct mb_error *err)
{
    const struct mb_nodes *files = &playbook->files;
    struct mb_run run = {
        .vars = &playbook->vars,
        .loader = &playbook->loader,
        .events = playbook->vars.options.events,
        .context = playbook->vars.options.context,
    };

    *outcome = MB_PLAY_SUCCEEDED;
    for (size_t i = 0; i < files->count && *outcome == MB_PLAY_SUCCEEDED; i++) {
        if (run_plays(&run, files->items[i], i + 1 == files->count, err) < 0)
            return -1;
        *outcome = mb_failure_outcome(&run);
    }
    return recap(&run, err);
}
