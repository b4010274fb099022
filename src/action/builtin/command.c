/* command, shell and raw. */
#include "action/registry.h"

#include "action/result.h"
#include "module/args.h"

static int run_command(struct mb_action_context *context, bool shell, struct mb_error *err)
{
    if (mb_args_for_command(context->args, shell, err) < 0)
        return -1;
    struct mb_module_run run = {.name = "ansible.legacy.command",
                                .args = json_incref(context->args)};
    return mb_execute_module(context, &run, mb_action_pass_on, err);
}

static int start_command(struct mb_action_context *context, json_t *none, struct mb_error *err)
{
    (void)none;
    return run_command(context, false, err);
}

static int start_shell(struct mb_action_context *context, json_t *none, struct mb_error *err)
{
    (void)none;
    return run_command(context, true, err);
}

static json_t *interpret_raw(struct mb_action_context *context, const struct mb_outcome *outcome)
{
    json_auto_t *result = json_pack("{s:i, s:o, s:o, s:b}", "rc", outcome->rc, "stdout",
                                    mb_json_from_buf(&outcome->out), "stderr",
                                    mb_json_from_buf(&outcome->err), "changed", true);
    int failed = mb_result_add_lines(result);

    (void)context;
    if (outcome->rc != 0) {
        failed |= mb_json_set(result, "failed", json_true());
        failed |= mb_json_set(result, "msg", mb_json_string("non-zero return code"));
    }
    return failed ? NULL : json_incref(result);
}

static int start_raw(struct mb_action_context *context, json_t *none, struct mb_error *err)
{
    struct mb_job job = {
        .kind = MB_JOB_RAW,
        .command = mb_action_text(context, "_raw_params"),
        .shell = mb_action_text(context, "executable"),
    };

    (void)none;
    if (!job.command || !*job.command)
        return mb_fail(err, MB_ERR_INPUT, "raw needs a command");
    if (context->task->check_mode)
        return mb_action_finish(context, json_pack("{s:b}", "skipped", true));
    return mb_action_job(context, &job, interpret_raw, mb_action_pass_on, err);
}

const struct mb_action mb_action_command = {.start = start_command, .can_async = true};
const struct mb_action mb_action_shell = {.start = start_shell, .can_async = true};
const struct mb_action mb_action_raw = {
    .start = start_raw,
    .reads_names = true,
    .options = (const char *const[]){"_raw_params", "executable", NULL},
    .ignores_others = true,
};
