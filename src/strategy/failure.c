#include "strategy/failure.h"

/* ansible_failed_task: the task's keywords as written. */
static json_t *describe(const struct mb_node *task)
{
    json_auto_t *description = task->source ? json_copy(task->source) : json_object();
    const json_t *name = mb_node_own(task, MB_KW_NAME);

    if (task->action_key)
        json_object_del(description, task->action_key);

    int failed = mb_json_set(description, "action", mb_json_string(task->module));
    failed |=
        mb_json_set(description, "args", task->args ? json_incref(task->args) : json_object());
    if (!name)
        failed |= mb_json_set(description, "name", mb_json_string(""));
    return failed ? NULL : mb_take(&description);
}

static bool can_be_rescued(const struct mb_run *run, const struct mb_host_state *state)
{
    return state->in_batch.rescuers > 0 && !mb_run_cancelled(run);
}

/* Sends a host on to the nearest rescue, or else out of the run by way of its always sections. */
static int unwind(struct mb_run *run, struct mb_host_state *state, const struct mb_node *task,
                  json_t *result, struct mb_error *err)
{
    state->in_batch.unwinding = true;
    if (!can_be_rescued(run, state)) {
        run->failed += !state->failed;
        state->failed = true;
        return 0;
    }
    state->recap.rescued++;

    int failed = mb_host_state_open(state);
    failed |= mb_json_set(state->assigned, "ansible_failed_task", describe(task));
    failed |= mb_json_set(state->assigned, "ansible_failed_result", json_incref(result));
    return failed ? mb_fail_memory(err) : 0;
}

int mb_failure_record(struct mb_run *run, struct mb_failures *failures, struct mb_host_state *state,
                      const struct mb_result *result, bool ignored, struct mb_error *err)
{
    bool unreachable = result->status == MB_STATUS_UNREACHABLE;

    if (ignored) {
        state->recap.ok++;
        state->recap.ignored++;
        state->recap.changed += mb_json_truthy(json_object_get(result->value, "changed"));
        return 0;
    }
    if (!failures->first || (!unreachable && !failures->any_failed)) {
        json_decref(failures->first);
        failures->first = json_incref(result->value);
    }
    if (unreachable) {
        run->unreachable += !state->failed;
        state->unreachable = true;
        state->recap.unreachable++;
        return 0;
    }
    failures->any_failed = true;
    state->recap.failed += !can_be_rescued(run, state);
    return unwind(run, state, failures->task, result->value, err);
}

/* Those that did not fail themselves are told of the first failure. */
static int unwind_batch(struct mb_run *run, const struct mb_failures *failures,
                        struct mb_error *err)
{
    const struct mb_host_set *batch = &run->vars->play_hosts.batch;

    for (size_t i = 0; i < batch->count; i++)
        if (mb_host_active(batch->items[i]) &&
            unwind(run, batch->items[i], failures->task, failures->first, err) < 0)
            return -1;
    return 0;
}

static bool too_many_failed(const struct mb_run *run)
{
    double batch_size = (double)run->vars->play_hosts.batch.count;

    return run->failed > 0 && (double)run->failed * 100 > run->max_fail_percentage * batch_size;
}

static bool anyone_goes_on(const struct mb_host_set *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        if (mb_host_present(batch->items[i]) && !batch->items[i]->failed)
            return true;
    return false;
}

static int spread(struct mb_run *run, const struct mb_failures *failures, struct mb_error *err)
{
    enum mb_halt halt = MB_HALT_NONE;

    if ((failures->any_errors_fatal || failures->run_once) && unwind_batch(run, failures, err) < 0)
        return -1;
    if (failures->any_errors_fatal && !anyone_goes_on(&run->vars->play_hosts.batch))
        halt = failures->any_failed ? MB_HALT_FATAL_ERROR : MB_HALT_FATAL_UNREACHABLE;
    else if (too_many_failed(run))
        halt = MB_HALT_TOO_MANY_FAILED;
    if (!run->halt)
        run->halt = halt;
    return halt ? unwind_batch(run, failures, err) : 0;
}

int mb_failure_propagate(struct mb_run *run, struct mb_failures *failures, struct mb_error *err)
{
    int status = failures->first ? spread(run, failures, err) : 0;

    json_decref(mb_take(&failures->first));
    return status;
}

mb_waits void mb_failure_close_batch(struct mb_run *run)
{
    static const char *const reasons[] = {
        [MB_HALT_BATCH_LOST] = "every host in the batch failed or was unreachable",
        [MB_HALT_FATAL_ERROR] = "a task failed under any_errors_fatal",
        [MB_HALT_FATAL_UNREACHABLE] = "a host was unreachable under any_errors_fatal",
        [MB_HALT_TOO_MANY_FAILED] = "more hosts failed than max_fail_percentage allows",
    };

    if (!run->halt && run->failed + run->unreachable == run->vars->play_hosts.batch.count)
        run->halt = MB_HALT_BATCH_LOST;
    if (run->halt && !mb_run_cancelled(run))
        mb_run_emit(run, halted, reasons[run->halt]);
}

enum mb_play_outcome mb_failure_outcome(const struct mb_run *run)
{
    const struct mb_host_set *all = &run->vars->host_states.by_index;
    enum mb_play_outcome outcome = MB_PLAY_SUCCEEDED;

    if (run->halt == MB_HALT_FATAL_ERROR || run->halt == MB_HALT_TOO_MANY_FAILED)
        return MB_PLAY_HOST_FAILED;
    for (size_t i = 0; i < all->count; i++) {
        if (all->items[i] && all->items[i]->unreachable)
            return MB_PLAY_HOST_UNREACHABLE;
        if (all->items[i] && all->items[i]->failed)
            outcome = MB_PLAY_HOST_FAILED;
    }
    return outcome;
}
