/* Runs a payload again: a file or an exploded folder of this machine, or one kept on the host. */
#include "action/download.h"
#include "action/payload_run.h"
#include "action/registry.h"
#include "base/shell.h"
#include "base/text.h"
#include "payload/contents.h"
#include "payload/packer.h"
#include "payload/stubs.h"

struct replay {
    struct mb_action_context *context;
    const struct mb_contents *contents;
    struct mb_job job;
};

static mb_waits struct mb_bundle *prepare(void *arg, const struct mb_runner *runner,
                                          const char *dir, struct mb_buf *args,
                                          struct mb_error *err)
{
    const struct replay *replay = arg;
    const struct mb_action_context *context = replay->context;
    mb_auto_free char *tmpdir = mb_format("%s/", dir);
    struct mb_invocation invocation = {
        .check_mode = context->task->check_mode,
        .diff = context->task->diff,
        .no_log = context->task->no_log,
        .keep_remote_files = replay->job.keep,
        .tmpdir = tmpdir,
    };

    if (!tmpdir)
        return mb_fail_memory_null(err);
    if (mb_contents_write_args(replay->contents, context->args, &invocation, args, err) < 0)
        return NULL;
    return mb_pack_contents(context->runtime->packer, replay->contents, runner->inflates, err);
}

static enum mb_runner_preference preference_of(const struct mb_contents *contents)
{
    const json_t *words = json_object_get(contents->manifest, "interpreter");
    const char *program = json_string_value(json_array_get(words, 0));

    if (contents->style == MB_STYLE_NATIVE)
        return MB_NEED_STUB;
    if (contents->style == MB_STYLE_PYTHON)
        return MB_NEED_PYTHON;
    return program && mb_streq(mb_basename(program), "python") ? MB_PREFER_PYTHON : MB_PREFER_OPEN;
}

/* The task's own variables come first. */
static int add_environment(struct mb_action_context *context, json_t *saved, struct mb_error *err)
{
    const char *name;
    json_t *value;

    json_object_foreach(saved, name, value)
        if (!*name || strchr(name, '=') || !mb_json_is_string(value) ||
            strlen(json_string_value(value)) != json_string_length(value))
            return mb_fail(err, MB_ERR_INPUT,
                           "environment: '%s' must be a variable's name, with a string", name);
    if (json_object_size(saved) && !context->environment)
        context->environment = json_object();
    return json_object_size(saved) && json_object_update_missing(context->environment, saved) < 0
               ? mb_fail_memory(err)
               : 0;
}

static const char *short_name_of(const struct mb_contents *contents)
{
    const char *name = mb_basename(mb_json_get_string(contents->manifest, "name"));
    const char *dot = strrchr(name, '.');

    return dot ? dot + 1 : name;
}

/* `target` is NULL for the task's own. */
static mb_waits json_t *replay(struct mb_action_context *context,
                               const struct mb_contents *contents, const struct mb_target *target,
                               struct mb_error *err)
{
    const char *native = mb_json_get_string(contents->manifest, "native");
    struct replay replay = {
        .context = context,
        .contents = contents,
        .job = {.kind = MB_JOB_RUN,
                .target = target,
                .name = short_name_of(contents),
                .preference = preference_of(contents),
                .needs_full_stub = mb_stubs_need_full(context->runtime->stubs, native),
                .needs_exec = contents->style == MB_STYLE_BINARY},
    };

    if (replay.job.preference == MB_NEED_PYTHON && !context->task->target->carry_python &&
        mb_streq((target ? target : context->task->target)->interpreter, "stub"))
        return mb_fail_null(err, MB_ERR_UNSUPPORTED,
                            "this payload holds a Python module, which the stub cannot run");
    if (add_environment(context, contents->environment, err) < 0)
        return NULL;
    return mb_run_payload(context, &replay.job,
                          &(struct mb_job_hooks){.prepare = prepare, .arg = &replay}, err);
}

static mb_waits json_t *replay_local(struct mb_action_context *context, struct mb_error *err)
{
    const struct mb_contents *contents =
        mb_packer_open(context->runtime->packer, context->task->module, err);

    return contents ? replay(context, contents, NULL, err) : NULL;
}

/* What ran the payload is at its head: see mb_python_head(). Adds nothing if that names nothing. */
static void add_interpreter(struct mb_buf *out, const struct mb_reader *reader)
{
    const char *head = mb_buf_str(&reader->file);
    const char *line = mb_after(head, "#!/bin/sh\nexec ");
    const char *end = line ? strstr(line, " \"$0\" \"$@\"\n") : NULL;

    if (reader->ansiballz || mb_after(head, "#!/usr/bin/env "))
        return;
    if (mb_after(head, "\177ELF"))
        mb_buf_add_str(out, "stub");
    else if (end)
        mb_buf_add(out, line, (size_t)(end - line));
    else if ((line = mb_after(head, "#!")))
        mb_buf_add(out, line, strcspn(line, "\n"));
}

static mb_waits json_t *replay_kept(struct mb_action_context *context, struct mb_error *err)
{
    const struct mb_task *task = context->task;
    mb_auto_reader struct mb_reader reader = {0};
    mb_auto_buf struct mb_buf interpreter = {0};
    json_auto_t *path = json_incref(json_object_get(context->args, MB_KEPT_PATH));
    struct mb_target target = *task->target;

    json_object_del(context->args, MB_KEPT_PATH);
    if (mb_download_payload(context, json_string_value(path), &reader, err) < 0)
        return NULL;
    if (mb_reader_parse(&reader, json_string_value(path), err) < 0) {
        mb_fail_within(err, "%s", json_string_value(path));
        return NULL;
    }
    const struct mb_contents *contents =
        mb_packer_adopt(context->runtime->packer, mb_contents_of(&reader, err), err);
    if (!contents)
        return NULL;
    /* A Python that was carried has gone since, and one that the settings name is the user's wish.
     */
    if (!target.carry_python &&
        mb_streq(mb_config_string(context->runtime->config, MB_CFG_INTERPRETER), "auto"))
        add_interpreter(&interpreter, &reader);
    if (interpreter.len)
        target.interpreter = interpreter.data;
    return replay(context, contents, &target, err);
}

const struct mb_action mb_action_replay = {.run = replay_local, .can_async = true};
const struct mb_action mb_action_replay_kept = {.run = replay_kept};
