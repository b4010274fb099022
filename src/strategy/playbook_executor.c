#include "strategy/playbook_internal.h"

#include "config/config.h"
#include "executor/fact_cache.h"
#include "strategy/failure.h"
#include "strategy/vars_prompt.h"

struct mb_playbook *mb_playbook_new(const struct mb_run_options *options,
                                    const struct mb_play_events *events, void *context,
                                    struct mb_error *err)
{
    struct mb_playbook *playbook = calloc(1, sizeof *playbook);
    size_t forks = mb_config_number(options->config, MB_CFG_FORKS);

    if (!playbook)
        return mb_fail_memory_null(err);
    playbook->project.options = *options;
    playbook->project.documents.loader = mb_config_loader(options->config);
    mb_variable_manager_init(&playbook->vars, &playbook->project);
    playbook->run = (struct mb_run){
        .vars = &playbook->vars,
        .options = &playbook->project.options,
        .scheduler = options->runtime ? mb_runtime_scheduler(options->runtime) : NULL,
        .events = events,
        .context = context,
        .stepping = options->step,
        .step_turn.free = 1,
        .start_at = options->start_at,
        .forks = forks,
        .free_forks.free = forks,
    };
    mb_list_init(&playbook->run.throttled);
    playbook->first_inventory = options->inventory;
    mb_inventory_set_scheduler(options->inventory, playbook->run.scheduler);
    return playbook;
}

void mb_playbook_free(struct mb_playbook *playbook)
{
    if (!playbook)
        return;
    for (size_t i = 0; i < playbook->files.count; i++)
        mb_node_release(playbook->files.items[i]);
    free(playbook->files.items);
    json_decref(playbook->run.custom_stats);
    mb_callbacks_free(playbook->run.callbacks);
    mb_variable_manager_free(&playbook->vars);
    mb_project_free(&playbook->project);
    mb_inventory_set_scheduler(playbook->first_inventory, NULL);
    free(playbook);
}

mb_waits int mb_playbook_load(struct mb_playbook *playbook, const char *path,
                              struct mb_strv *refusals, struct mb_error *err)
{
    struct mb_loader loader = mb_loader_for(&playbook->vars);
    struct mb_nodes *files = &playbook->files;

    if (!mb_grow(&files->items, files->count, sizeof(struct mb_node *)))
        return mb_fail_memory(err);

    struct mb_node *root = mb_node_root(NULL, MB_NODE_PLAYBOOK, NULL, (struct mb_origin){"?", 0});
    if (!root)
        return mb_fail_memory(err);
    files->items[files->count++] = root;
    mb_load_playbook(&loader, root, path);
    return mb_loader_finish(&loader, refusals, err);
}

mb_waits int mb_playbook_load_text(struct mb_playbook *playbook, const char *path, const char *text,
                                   size_t len, struct mb_strv *refusals, struct mb_error *err)
{
    if (mb_document_from_text(&playbook->project.documents, path, text, len, err))
        return mb_playbook_load(playbook, path, refusals, err);
    mb_strv_add(refusals, err->message);
    return mb_strv_check(refusals, err);
}

bool mb_playbook_lacks_file(const struct mb_playbook *playbook)
{
    return playbook->project.lacks_file;
}

static mb_waits int run_plays(struct mb_run *run, struct mb_node *node, bool is_last,
                              struct mb_error *err)
{
    if (node->kind == MB_NODE_PLAYBOOK) {
        for (size_t i = 0; i < node->body.count && !run->halt && !mb_run_cancelled(run); i++)
            if (run_plays(run, node->body.items[i], is_last && i + 1 == node->body.count, err) < 0)
                return -1;
        return 0;
    }
    if (mb_ask_for_vars(run, node, err) < 0)
        return -1;

    mb_auto_hosts struct mb_hosts hosts = {0};
    json_auto_t *name = mb_play_select_hosts(run->vars, node, &hosts, err);
    run->is_last = is_last;
    return name ? mb_run_play(run, node, name, &hosts, err) : -1;
}

static size_t count_plays(const struct mb_node *node)
{
    size_t count = node->kind == MB_NODE_PLAY;

    for (size_t i = 0; i < node->body.count && node->kind == MB_NODE_PLAYBOOK; i++)
        count += count_plays(node->body.items[i]);
    return count;
}

static mb_waits int run_file(struct mb_run *run, struct mb_node *file, bool is_last,
                             struct mb_error *err)
{
    mb_auto_free char *summary =
        mb_format("%zu plays in %s", count_plays(file), file->body.items[0]->origin.file);

    if (summary)
        mb_run_emit(run, note, summary);
    return run_plays(run, file, is_last, err);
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

mb_waits int mb_run_recap(const struct mb_run *run, struct mb_error *err)
{
    mb_auto_host_set struct mb_host_set set = {0};

    if (mb_host_set_filter(&run->vars->host_states.by_index, had_a_task, &set, err) < 0)
        return -1;
    if (set.count > 1)
        qsort(set.items, set.count, sizeof(struct mb_host_state *), compare_names);
    for (size_t i = 0; i < set.count; i++)
        mb_run_emit(run, recap, set.items[i]->name, &set.items[i]->recap);
    mb_run_emit(run, finished, run->custom_stats);
    return 0;
}

mb_waits int mb_run_start_plugins(struct mb_run *run, struct mb_error *err)
{
    const struct mb_strv *dirs = mb_templar_plugin_dirs(run->options->templar);

    return mb_callbacks_open(run, dirs, err) < 0 ? -1 : mb_fact_cache_open(run->vars, dirs, err);
}

mb_waits int mb_playbook_run(struct mb_playbook *playbook, enum mb_play_outcome *outcome,
                             struct mb_error *err)
{
    const struct mb_nodes *files = &playbook->files;

    *outcome = MB_PLAY_SUCCEEDED;
    if (mb_run_start_plugins(&playbook->run, err) < 0)
        return -1;
    for (size_t i = 0; i < files->count && *outcome == MB_PLAY_SUCCEEDED; i++) {
        mb_callbacks_start_playbook(playbook->run.callbacks, files->items[i]);
        if (run_file(&playbook->run, files->items[i], i + 1 == files->count, err) < 0)
            return -1;
        *outcome = mb_failure_outcome(&playbook->run);
    }
    if (playbook->run.start_at)
        mb_log(playbook->run.options->log, MB_LOG_WARNING, NULL,
               "no task is named '%s'; one within an include cannot be started at",
               playbook->run.start_at);
    return mb_run_recap(&playbook->run, err);
}

mb_waits bool mb_playbook_show_error(struct mb_playbook *playbook, const struct mb_error *failure)
{
    return mb_callbacks_show_error(playbook->run.callbacks, failure->message);
}
