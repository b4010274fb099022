/* The controller's side of payloads/shell/python.sh, the choice between runners, and the runner's
 * greeting. */
#include "host/bootstrap.h"

#include "base/shell.h"
#include "base/text.h"
#include "host/script.h"
#include "payload/arch.h"

#include <limits.h>

#define MAX_REFUSALS (2 * MB_KIB)
#define MAX_PYTHONS 32

struct mb_bootstrap *mb_bootstrap_new(void)
{
    return calloc(1, sizeof(struct mb_bootstrap));
}

void mb_bootstrap_free(struct mb_bootstrap *bootstrap)
{
    if (!bootstrap)
        return;
    mb_buf_free(&bootstrap->candidate);
    mb_buf_free(&bootstrap->refusals);
    mb_strv_free(&bootstrap->pythons);
    free(bootstrap->first_failure);
    mb_archive_close(&bootstrap->python);
    free(bootstrap);
}

bool mb_bootstrap_carries_python(const struct mb_bootstrap *bootstrap)
{
    return bootstrap->carried;
}

int mb_bootstrap_open_shell(struct mb_link *link, struct mb_error *err)
{
    mb_auto_buf struct mb_buf script = {0};

    if (link->bootstrap->for_stub)
        mb_script_describe_machine(&script);
    else if (mb_script_python(&script, mb_target_python(link->target), link->target->candidates,
                              link->request->job.python_min, err) < 0)
        return -1;
    if (mb_buf_check(&script, err) < 0)
        return -1;
    return mb_link_open_shell(link, &mb_link_events, script.data, err);
}

static int start_carrying(struct mb_link *link, struct mb_error *err)
{
    link->bootstrap->for_stub = true;
    mb_buf_truncate(&link->bootstrap->refusals, 0);
    return mb_carry_prepare(link, err) < 0 ? -1 : mb_bootstrap_open_shell(link, err);
}

int mb_bootstrap_start(struct mb_link *link, struct mb_error *err)
{
    if (link->preference == MB_NEED_PYTHON && mb_streq(link->target->interpreter, "stub"))
        return start_carrying(link, err);
    link->bootstrap->for_stub = mb_prefers_stub(link->preference);
    link->bootstrap->may_switch =
        link->preference != MB_NEED_PYTHON && link->preference != MB_NEED_STUB;
    return mb_bootstrap_open_shell(link, err);
}

void mb_bootstrap_note_refusal(struct mb_link *link, const char *what, const char *why)
{
    struct mb_buf *refusals = &link->bootstrap->refusals;

    if (refusals->len < MAX_REFUSALS)
        mb_buf_printf(refusals, "%s%s%s%s", refusals->len ? "; " : "", what, *why ? ": " : "", why);
}

int mb_bootstrap_switch_runner(struct mb_link *link, struct mb_error *err)
{
    struct mb_bootstrap *bootstrap = link->bootstrap;

    if (bootstrap->first_failure)
        return mb_fail_within(err, "%s; and", bootstrap->first_failure);
    if (!bootstrap->may_switch)
        return -1;
    mb_link_trace(link, "%s; trying %s", err->message, bootstrap->for_stub ? "Python" : "the stub");
    if (!(bootstrap->first_failure = strdup(err->message)))
        return mb_fail_memory(err);
    bootstrap->for_stub = !bootstrap->for_stub;
    mb_buf_truncate(&bootstrap->refusals, 0);
    link->stub = NULL;
    return mb_bootstrap_open_shell(link, err);
}

/* Noise is the user's own doing, so it is mentioned, once, and otherwise left alone. */
static void mention_noise(struct mb_link *link)
{
    const char *noise = mb_shell_noise(link->shell);

    if (*noise)
        mb_link_trace(link, "ignoring what the host printed by itself: %s", noise);
    mb_shell_forget_noise(link->shell);
}

/* Should a task install or remove one of these, discovery would end otherwise. */
static int on_looking(struct mb_link *link, const char *name, struct mb_error *err)
{
    struct mb_strv *pythons = &link->bootstrap->pythons;

    if (pythons->count < MAX_PYTHONS && strlen(name) < PATH_MAX)
        mb_strv_add(pythons, name);
    return pythons->failed ? mb_fail_memory(err) : 0;
}

static int on_trying(struct mb_link *link, const char *command, struct mb_error *err)
{
    mb_buf_truncate(&link->bootstrap->candidate, 0);
    mb_buf_add_str(&link->bootstrap->candidate, command);
    link->bootstrap->explained = false;
    return mb_buf_check(&link->bootstrap->candidate, err);
}

static int on_unfit(struct mb_link *link, const char *why, struct mb_error *err)
{
    mb_bootstrap_note_refusal(link, mb_buf_str(&link->bootstrap->candidate), why);
    link->bootstrap->explained = true;
    return mb_buf_check(&link->bootstrap->refusals, err);
}

static int on_gave_up(struct mb_link *link, const char *status, struct mb_error *err)
{
    mb_auto_free char *failed = mb_format("it exited with status %s", status);

    if (link->bootstrap->explained)
        return 0;
    if (!failed)
        return mb_fail_memory(err);
    return on_unfit(link,
                    mb_streq(status, "127")   ? "not found"
                    : mb_streq(status, "126") ? "it cannot be executed"
                                              : failed,
                    err);
}

static int on_no_python(struct mb_link *link, const char *rest, struct mb_error *err)
{
    const char *tried = mb_buf_str(&link->bootstrap->refusals), *said = mb_shell_noise(link->shell);

    (void)rest;
    if (link->bootstrap->carried)
        return mb_fail(err, MB_ERR_HOST, "cannot use the carried Python %s%s%s%s", tried,
                       *said ? " (" : "", said, *said ? ")" : "");
    if (mb_target_python(link->target))
        return mb_fail(err, MB_ERR_HOST,
                       "cannot use the interpreter %s%s%s%s; correct --interpreter or "
                       "ansible_python_interpreter",
                       tried, *said ? " (" : "", said, *said ? ")" : "");
    mb_fail(err, MB_ERR_HOST, "the host has no usable Python (%s)", *tried ? tried : "none found");
    if (!link->bootstrap->may_switch && link->target->carry_python)
        return start_carrying(link, err);
    if (!link->bootstrap->may_switch)
        return mb_fail(err, MB_ERR_HOST,
                       "%s, and the stub has no native module for this task; install Python, "
                       "name one with --interpreter, or bring one with --carry-python",
                       err->message);
    return mb_bootstrap_switch_runner(link, err);
}

void mb_bootstrap_list_roots(const struct mb_link *link, struct mb_strv *roots)
{
    if ((link->stub || link->bootstrap->carried) && link->bootstrap->spare_flash &&
        !link->target->remote_tmp)
        mb_strv_add(roots, "/tmp");
    mb_target_roots(link->target, roots);
}

int mb_bootstrap_greet(struct mb_link *link, struct mb_buf *out, struct mb_error *err)
{
    mb_auto_strv struct mb_strv roots = {0};
    struct mb_strv *watched = &link->bootstrap->pythons;
    const char *user = link->target->become.user;

    mb_bootstrap_list_roots(link, &roots);
    mb_target_login_files(link->target, watched);
    json_auto_t *hello = json_pack(
        "{s:i, s:o, s:I, s:b, s:o, s:o}", "version", MB_PROTOCOL_VERSION, "roots",
        mb_json_from_strv(&roots), "heartbeat", (json_int_t)mb_target_heartbeat(link->target),
        "cache", link->owner->settings->remote_cache, "watch", mb_json_from_strv(watched), "user",
        user ? mb_json_string(user) : json_null());
    if (mb_frame_add_json(out, MB_FRAME_HELLO, hello, err) < 0)
        return -1;
    mb_strv_free(watched);
    mention_noise(link);
    mb_shell_hand_over(link->shell);
    link->state = MB_LINK_GREETING;
    mb_link_send(link, out);
    return 0;
}

static int on_python(struct mb_link *link, const char *magic, struct mb_error *err)
{
    mb_auto_buf struct mb_buf out = {0};

    if (link->bootstrap->python)
        return mb_fail(err, MB_ERR_HOST, "the host started a Python that it was not sent");
    link->compiler = mb_bytecode_compiler(link->owner->bytecode, magic);
    mb_buf_printf(&out, "%s ", mb_shell_mark(link->shell));
    mb_compiler_add_runner(link->compiler, &out);
    return mb_bootstrap_greet(link, &out, err);
}

int mb_bootstrap_line(struct mb_link *link, const char *word, const char *rest,
                      struct mb_error *err)
{
    static const struct mb_marker python_markers[] = {
        {"looking", on_looking},
        {"trying", on_trying},
        {"unfit", on_unfit},
        {"gave-up", on_gave_up},
        {"no-python", on_no_python},
        {"python", on_python},
        {"send-python", mb_carry_send},
        {0},
    };
    const struct mb_marker *marker =
        link->bootstrap->for_stub ? mb_stub_markers(link) : python_markers;

    for (; marker->word; marker++)
        if (mb_streq(word, marker->word))
            return marker->handle(link, rest, err);
    return mb_fail(err, MB_ERR_HOST, "the host's shell said '%s' out of turn", word);
}

/* A member of the greeting that is a sane absolute path, or NULL. */
static const char *path_in(const json_t *ready, const char *key)
{
    const char *path = mb_json_get_string(ready, key);
    size_t len = json_string_length(json_object_get(ready, key));

    return path && path[0] == '/' && len < PATH_MAX && strlen(path) == len ? path : NULL;
}

static int describe_python(struct mb_link *link, struct mb_error *err)
{
    const char *version = mb_json_get_string(link->ready, "python");
    const char *machine = mb_json_get_string(link->ready, "machine");
    const char *arch = mb_arch_of_host(machine ? machine : "",
                                       json_is_true(json_object_get(link->ready, "big_endian")));
    mb_auto_buf struct mb_buf command = {0};

    link->runner.inflates = json_is_true(json_object_get(link->ready, "inflate"));
    link->runner.arch = mb_arch_is_known(arch) ? arch : "unknown";
    link->runner.python = path_in(link->ready, "executable");
    if (link->runner.python) {
        mb_shell_quote(&command, link->runner.python);
    } else {
        link->runner.python = mb_buf_str(&link->bootstrap->candidate);
        mb_buf_add_str(&command, link->runner.python);
    }
    mb_link_trace(link, "INTERPRETER %s (Python %.20s, %s), ready in %.1f ms", link->runner.python,
                  version ? version : "?",
                  link->bootstrap->carried         ? "carried"
                  : mb_target_python(link->target) ? "configured"
                                                   : "discovered",
                  mb_now_ms() - link->opened_ms);
    return command.failed ? mb_fail_memory(err)
                          : mb_python_head(&link->head, mb_buf_str(&command), err);
}

int mb_bootstrap_take_roots(struct mb_link *link, const json_t *answer, struct mb_error *err)
{
    static const char *const members[] = {"root", "exec_root", "refused"};
    int failed = 0;

    for (size_t i = 0; i < MB_COUNT(members); i++) {
        json_t *value = json_object_get(answer, members[i]);
        failed |= json_object_set(link->ready, members[i], value ? value : json_null());
    }
    link->root = path_in(link->ready, "root");
    link->exec_root = path_in(link->ready, "exec_root");
    return failed ? mb_fail_memory(err) : 0;
}

int mb_bootstrap_ready(struct mb_link *link, const struct mb_frame *frame, struct mb_error *err)
{
    if (!(link->ready = mb_frame_object(frame, err)))
        return -1;
    if (!(link->chunks_held = json_object()))
        return mb_fail_memory(err);
    if (mb_bootstrap_take_roots(link, link->ready, err) < 0)
        return -1;
    link->tag = mb_json_get_string(link->ready, "tag");
    if (json_integer_value(json_object_get(link->ready, "version")) != MB_PROTOCOL_VERSION)
        return mb_fail(err, MB_ERR_HOST, "the runner is of another release; rebuild the stubs");
    if (!link->tag || strlen(link->tag) > 32 || link->tag[strspn(link->tag, "0123456789abcdef-")])
        return mb_fail(err, MB_ERR_HOST, "the runner's greeting is damaged");
    if (!link->stub)
        return describe_python(link, err);
    link->runner = (struct mb_runner){.is_stub = true, .inflates = true, .arch = link->stub->arch};
    mb_link_trace(link, "INTERPRETER the stub, ready in %.1f ms", mb_now_ms() - link->opened_ms);
    return 0;
}
