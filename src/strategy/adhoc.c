/* Runs an ad hoc task as a play of its own. */
#include "strategy/playbook_internal.h"

#include "base/file.h"
#include "strategy/failure.h"

struct adhoc_run {
    struct mb_playbook *playbook;
    const struct mb_adhoc *adhoc;
    struct mb_node *play; /* held */
};

static int prepare_module(struct adhoc_run *run, struct mb_error *err)
{
    struct mb_project *project = &run->playbook->project;
    const struct mb_adhoc *adhoc = run->adhoc;
    mb_auto_strv struct mb_strv dirs = {0};

    project->is_adhoc = true;
    mb_strv_add(&dirs, adhoc->dir);
    if (mb_strv_check(&dirs, err) < 0 ||
        mb_task_check(project->options.runtime, adhoc->module, adhoc->args,
                      &(struct mb_search){.module_dirs = &dirs}, err) < 0 ||
        mb_project_enter(project, adhoc->dir, err) < 0)
        return -1;
    return (run->play = mb_adhoc_play(adhoc, err)) ? 0 : -1;
}

/* A role or a file of tasks needs all that a playbook does, so it is given one. */
static mb_waits int prepare_include(struct adhoc_run *run, struct mb_error *err)
{
    mb_auto_free char *path = mb_path_join(run->adhoc->dir, "(command line)");
    mb_auto_strv struct mb_strv refusals = {0};
    mb_auto_buf struct mb_buf text = {.failed = !path};

    mb_adhoc_write_playbook(run->adhoc, &text);
    if (mb_buf_check(&text, err) < 0 ||
        mb_playbook_load_text(run->playbook, path, text.data, text.len, &refusals, err) < 0)
        return -1;
    if (refusals.count > 0)
        return mb_fail(err, MB_ERR_INPUT, "%s", refusals.items[0]);
    mb_node_hold(run->play = run->playbook->files.items[0]->body.items[0]);
    return 0;
}

static mb_waits int run_adhoc(void *arg, struct mb_error *err)
{
    struct adhoc_run *run = arg;
    json_auto_t *name = mb_allocated(mb_json_string("Ansible Ad-Hoc"), err);

    run->playbook->run.keeps_links = run->adhoc->keep_links;
    if (!name || (mb_is_part_of_language(run->adhoc->module) ? prepare_include
                                                             : prepare_module)(run, err) < 0)
        return -1;
    if (mb_run_start_plugins(&run->playbook->run, err) < 0)
        return -1;
    mb_callbacks_start_playbook(run->playbook->run.callbacks, NULL);
    if (mb_run_play(&run->playbook->run, run->play, name, run->adhoc->hosts, err) < 0)
        return -1;
    return run->playbook->run.callbacks ? mb_run_recap(&run->playbook->run, err) : 0;
}

int mb_adhoc_run(const struct mb_run_options *options, const struct mb_adhoc *adhoc,
                 const struct mb_play_events *events, void *context, enum mb_play_outcome *outcome,
                 struct mb_error *err)
{
    struct adhoc_run run = {mb_playbook_new(options, events, context, err), adhoc, NULL};

    if (!run.playbook)
        return -1;

    int status = mb_scheduler_run(run.playbook->run.scheduler, run_adhoc, &run, err);
    *outcome = mb_failure_outcome(&run.playbook->run);
    mb_node_release(run.play);
    mb_playbook_free(run.playbook);
    return status;
}
