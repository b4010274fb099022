#include "strategy/selection.h"

#include "action/ask.h"
#include "playbook/tags.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>

/* Adds the task's tags, with those that it inherits. Returns whether they let it run, or -1. */
static mb_waits int select_by_tags(struct mb_run *run, const struct mb_node *task,
                                   struct mb_strv *tags, struct mb_error *err)
{
    mb_auto_scope struct mb_scope *scope = NULL;

    if ((mb_tags_need_scope(task) &&
         !(scope = mb_variables(run->vars, task, NULL, MB_VIEW_FULL, NULL, err))) ||
        mb_tags_of(task, scope, tags, err) < 0)
        return mb_node_blame(task, err);
    return mb_tags_wanted(run->options->config, tags);
}

mb_waits int mb_each_task(struct mb_run *run, const struct mb_node *node,
                          int (*visit)(void *arg, const struct mb_node *task,
                                       const struct mb_strv *tags),
                          void *arg, struct mb_error *err)
{
    const struct mb_nodes *lists[] = {&node->body, &node->always};
    mb_auto_strv struct mb_strv tags = {0};
    int status = 0;

    if (node->module && node->kind != MB_NODE_BLOCK && !node->implicit &&
        (status = select_by_tags(run, node, &tags, err)) > 0)
        return visit(arg, node, &tags);
    for (size_t i = 0; i < MB_COUNT(lists); i++)
        for (size_t j = 0; j < lists[i]->count && status == 0; j++)
            status = mb_each_task(run, lists[i]->items[j], visit, arg, err);
    return status;
}

static bool matches(const char *pattern, const char *name)
{
    return mb_streq(pattern, name) || fnmatch(pattern, name, FNM_NOESCAPE) == 0;
}

static int note_if_first_task(void *arg, const struct mb_node *task, const struct mb_strv *tags)
{
    mb_auto_buf struct mb_buf name = {0}, full = {0};
    struct mb_run *run = arg;

    (void)tags;
    mb_node_add_name(task, &name);
    mb_node_add_full_name(task, &full);
    if (!matches(run->start_at, mb_buf_str(&name)) && !matches(run->start_at, mb_buf_str(&full)))
        return 0;
    run->first_task = task;
    run->start_at = NULL;
    return 1;
}

mb_waits int mb_select_play(struct mb_run *run, const struct mb_node *play, struct mb_error *err)
{
    run->first_task = NULL;
    return run->start_at ? mb_each_task(run, play, note_if_first_task, run, err) : 1;
}

static mb_waits int confirm(struct mb_run *run, const struct mb_node *task, struct mb_error *err)
{
    mb_auto_buf struct mb_buf question = {0}, answer = {0};

    mb_buf_add_str(&question, "Perform task: TASK: ");
    mb_node_add_full_name(task, &question);
    mb_buf_add_str(&question, " (N)o/(y)es/(c)ontinue: ");
    if (mb_buf_check(&question, err) < 0 ||
        mb_ask_user(run->options->runtime, question.data, 0, INFINITY, &answer, err) < 0)
        return mb_run_cancelled(run) ? 0 : mb_fail_within(err, "--step");

    int letter = tolower((unsigned char)*mb_buf_str(&answer));
    run->stepping &= letter != 'c';
    return letter == 'y' || letter == 'c';
}

mb_waits int mb_select_task(struct mb_run *run, const struct mb_node *task,
                            const struct mb_host_set *set, struct mb_error *err)
{
    mb_auto_strv struct mb_strv tags = {0};

    /* Facts are gathered all the same. */
    if (set->items[0]->in_batch.before_start && !task->implicit) {
        if (task != run->first_task)
            return 0;
        for (size_t i = 0; i < set->count; i++)
            set->items[i]->in_batch.before_start = false;
    }

    int wanted = task->is_handler ? 1 : select_by_tags(run, task, &tags, err);
    if (wanted <= 0 || !run->stepping || task->kind == MB_NODE_META)
        return wanted;

    /* Hosts that are not in step ask in turn, since one answer may be for them all. */
    mb_semaphore_acquire(run->scheduler, &run->step_turn);
    if (run->stepping && !mb_run_stopping(run))
        wanted = confirm(run, task, err);
    mb_semaphore_release(&run->step_turn);
    return mb_run_stopping(run) ? 0 : wanted;
}
