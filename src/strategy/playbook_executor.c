#include "strategy/playbook_executor.h"

#include "config/config.h"
#include "executor/fact_cache.h"
#include "strategy/failure.h"
#include "strategy/run.h"

struct mb_playbook {
    struct mb_project project;
    struct mb_variable_manager vars;
    struct mb_run run;
    struct mb_nodes files; /* the roots of their trees */
};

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
        .forks = forks,
        .free_forks.free = forks,
    };
    mb_list_init(&playbook->run.throttled);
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

/* Runs the plays at and below `node`; or, without `for_real`, only tells of their hosts. */
static mb_waits int run_plays(struct mb_run *run, struct mb_node *node, bool is_last, bool for_real,
                              struct mb_error *err)
{
    if (node->kind == MB_NODE_PLAYBOOK) {
        for (size_t i = 0; i < node->body.count && !run->halt && !mb_run_cancelled(run); i++)
            if (run_plays(run, node->body.items[i], is_last && i + 1 == node->body.count, for_real,
                          err) < 0)
                return -1;
        return 0;
    }

    mb_auto_hosts struct mb_hosts hosts = {0};
    json_auto_t *name = mb_play_select_hosts(run->vars, node, &hosts, err);
    if (!name)
        return -1;
    run->is_last = is_last;
    if (for_real)
        return mb_run_play(run, node, name, &hosts, err);
    mb_run_emit(run, play, json_string_value(name), &hosts);
    return 0;
}

mb_waits int mb_playbook_list_hosts(struct mb_playbook *playbook, struct mb_error *err)
{
    for (size_t i = 0; i < playbook->files.count; i++)
        if (run_plays(&playbook->run, playbook->files.items[i], false, false, err) < 0)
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

static mb_waits int recap(const struct mb_run *run, struct mb_error *err)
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

/* Those that last as long as the run. */
static mb_waits int start_plugins(struct mb_run *run, struct mb_error *err)
{
    const struct mb_strv *dirs = mb_templar_plugin_dirs(run->options->templar);

    return mb_callbacks_open(run, dirs, err) < 0 ? -1 : mb_fact_cache_open(run->vars, dirs, err);
}

mb_waits int mb_playbook_run(struct mb_playbook *playbook, enum mb_play_outcome *outcome,
                             struct mb_error *err)
{
    const struct mb_nodes *files = &playbook->files;

    *outcome = MB_PLAY_SUCCEEDED;
    if (start_plugins(&playbook->run, err) < 0)
        return -1;
    for (size_t i = 0; i < files->count && *outcome == MB_PLAY_SUCCEEDED; i++) {
        mb_callbacks_start_playbook(playbook->run.callbacks, files->items[i]);
        if (run_plays(&playbook->run, files->items[i], i + 1 == files->count, true, err) < 0)
            return -1;
        *outcome = mb_failure_outcome(&playbook->run);
    }
    return recap(&playbook->run, err);
}

struct adhoc_run {
    struct mb_playbook *playbook;
    const struct mb_adhoc *adhoc;
    struct mb_node *play;
};

static mb_waits int run_adhoc(void *arg, struct mb_error *err)
{
    const struct adhoc_run *run = arg;
    const struct mb_adhoc *adhoc = run->adhoc;
    struct mb_playbook *playbook = run->playbook;
    mb_auto_strv struct mb_strv dirs = {0};
    json_auto_t *name = mb_json_string("Ansible Ad-Hoc");

    mb_strv_add(&dirs, adhoc->dir);
    if (!name || dirs.failed)
        return mb_fail_memory(err);
    if (mb_task_check(playbook->project.options.runtime, adhoc->module, adhoc->args,
                      &(struct mb_search){.module_dirs = &dirs}, err) < 0 ||
        mb_project_enter(&playbook->project, adhoc->dir, err) < 0)
        return -1;
    playbook->project.is_adhoc = true;
    playbook->run.keeps_links = adhoc->keep_links;
    if (start_plugins(&playbook->run, err) < 0)
        return -1;
    mb_callbacks_start_playbook(playbook->run.callbacks, NULL);
    if (mb_run_play(&playbook->run, run->play, name, adhoc->hosts, err) < 0)
        return -1;
    return playbook->run.callbacks ? recap(&playbook->run, err) : 0;
}

int mb_adhoc_run(const struct mb_run_options *options, const struct mb_adhoc *adhoc,
                 const struct mb_play_events *events, void *context, struct mb_error *err)
{
    struct adhoc_run run = {mb_playbook_new(options, events, context, err), adhoc,
                            mb_adhoc_play(adhoc, err)};
    int status = run.playbook && run.play
                     ? mb_scheduler_run(run.playbook->run.scheduler, run_adhoc, &run, err)
                     : -1;

    mb_node_release(run.play);
    mb_playbook_free(run.playbook);
    return status;
}
