/* The controller's side of payloads/shell/python.sh and stub.sh, and the runner's greeting. */
#include "host/link.h"

#include "base/shell.h"
#include "base/text.h"
#include "host/script.h"
#include "payload/arch.h"

#include <limits.h>
#include <signal.h>

#define MAX_REFUSALS (2 * MB_KIB)
#define MAX_PYTHONS 32

static int open_shell(struct mb_link *link, struct mb_error *err)
{
    mb_auto_buf struct mb_buf script = {0};

    if (link->bootstrap.for_stub)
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
    link->bootstrap.for_stub = true;
    mb_buf_truncate(&link->bootstrap.refusals, 0);
    return mb_carry_prepare(link, err) < 0 ? -1 : open_shell(link, err);
}

int mb_bootstrap_start(struct mb_link *link, struct mb_error *err)
{
    if (link->preference == MB_NEED_PYTHON && mb_streq(link->target->interpreter, "stub"))
        return start_carrying(link, err);
    link->bootstrap.for_stub = mb_prefers_stub(link->preference);
    link->bootstrap.may_switch =
        link->preference != MB_NEED_PYTHON && link->preference != MB_NEED_STUB;
    return open_shell(link, err);
}

static void note_refusal(struct mb_link *link, const char *what, const char *why)
{
    struct mb_buf *refusals = &link->bootstrap.refusals;

    if (refusals->len < MAX_REFUSALS)
        mb_buf_printf(refusals, "%s%s%s%s", refusals->len ? "; " : "", what, *why ? ": " : "", why);
}

/* This kind of runner cannot be had, for the reason in `err`. The other kind gets a new shell,
 * since the old one must not go back to reading commands. */
static int switch_runner(struct mb_link *link, struct mb_error *err)
{
    struct mb_bootstrap *bootstrap = &link->bootstrap;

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
    return open_shell(link, err);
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
    struct mb_strv *pythons = &link->bootstrap.pythons;

    if (pythons->count < MAX_PYTHONS && strlen(name) < PATH_MAX)
        mb_strv_add(pythons, name);
    return pythons->failed ? mb_fail_memory(err) : 0;
}

static int on_trying(struct mb_link *link, const char *command, struct mb_error *err)
{
    mb_buf_truncate(&link->bootstrap.candidate, 0);
    mb_buf_add_str(&link->bootstrap.candidate, command);
    link->bootstrap.explained = false;
    return mb_buf_check(&link->bootstrap.candidate, err);
}

static int on_unfit(struct mb_link *link, const char *why, struct mb_error *err)
{
    note_refusal(link, mb_buf_str(&link->bootstrap.candidate), why);
    link->bootstrap.explained = true;
    return mb_buf_check(&link->bootstrap.refusals, err);
}

static int on_gave_up(struct mb_link *link, const char *status, struct mb_error *err)
{
    mb_auto_free char *failed = mb_format("it exited with status %s", status);

    if (link->bootstrap.explained)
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
    const char *tried = mb_buf_str(&link->bootstrap.refusals), *said = mb_shell_noise(link->shell);

    (void)rest;
    if (link->bootstrap.carried)
        return mb_fail(err, MB_ERR_HOST, "cannot use the carried Python %s%s%s%s", tried,
                       *said ? " (" : "", said, *said ? ")" : "");
    if (mb_target_python(link->target))
        return mb_fail(err, MB_ERR_HOST,
                       "cannot use the interpreter %s%s%s%s; correct --interpreter or "
                       "ansible_python_interpreter",
                       tried, *said ? " (" : "", said, *said ? ")" : "");
    mb_fail(err, MB_ERR_HOST, "the host has no usable Python (%s)", *tried ? tried : "none found");
    if (!link->bootstrap.may_switch && link->target->carry_python)
        return start_carrying(link, err);
    if (!link->bootstrap.may_switch)
        return mb_fail(err, MB_ERR_HOST,
                       "%s, and the stub has no native module for this task; install Python, "
                       "name one with --interpreter, or bring one with --carry-python",
                       err->message);
    return switch_runner(link, err);
}

static void list_roots(const struct mb_link *link, struct mb_strv *roots)
{
    if ((link->stub || link->bootstrap.carried) && link->bootstrap.spare_flash &&
        !link->target->remote_tmp)
        mb_strv_add(roots, "/tmp");
    mb_target_roots(link->target, roots);
}

static int greet(struct mb_link *link, struct mb_buf *out, struct mb_error *err)
{
    mb_auto_strv struct mb_strv roots = {0};
    struct mb_strv *watched = &link->bootstrap.pythons;
    const char *user = link->target->become.user;

    list_roots(link, &roots);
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

    if (link->bootstrap.python)
        return mb_fail(err, MB_ERR_HOST, "the host started a Python that it was not sent");
    link->compiler = mb_bytecode_compiler(link->owner->bytecode, magic);
    mb_buf_printf(&out, "%s ", mb_shell_mark(link->shell));
    mb_compiler_add_runner(link->compiler, &out);
    return greet(link, &out, err);
}

/* `machine` is the output of uname -sm, then "big" on a big-endian MIPS. */
static struct mb_stub *stub_for(struct mb_link *link, const char *machine, struct mb_error *err)
{
    mb_auto_strv struct mb_strv words = {0};
    const char *arch = link->bootstrap.arch;

    mb_strv_split(&words, machine, " ");
    if (words.count != 2 && !(words.count == 3 && mb_streq(words.items[2], "big")))
        mb_fail(err, MB_ERR_HOST, "cannot tell the host's CPU: uname gave '%.200s'", machine);
    else if (!mb_streq(words.items[0], "Linux"))
        mb_fail(err, MB_ERR_HOST, "there is no stub for %.64s: stubs run only on Linux",
                words.items[0]);
    else
        return mb_stubs_load(link->owner->settings->stubs,
                             arch ? arch : mb_arch_of_host(words.items[1], words.count == 3),
                             link->request->job.needs_full_stub && !link->bootstrap.carried, err);
    return NULL;
}

static int on_flash(struct mb_link *link, const char *rest, struct mb_error *err)
{
    (void)rest;
    (void)err;
    link->bootstrap.spare_flash = true;
    return 0;
}

static int on_machine(struct mb_link *link, const char *machine, struct mb_error *err)
{
    mb_auto_buf struct mb_buf script = {0};
    mb_auto_strv struct mb_strv roots = {0};

    if (!(link->stub = stub_for(link, machine, err))) {
        err->code = MB_ERR_HOST;
        return switch_runner(link, err);
    }
    if (link->bootstrap.carried && mb_carry_check_cpu(link, err) < 0)
        return -1;
    list_roots(link, &roots);
    mb_buf_printf(&script, "roots_tried=%u; ", link->bootstrap.roots_tried);
    mb_script_start_stub(&script, link->stub, link->bootstrap.carried ? "--carry" : "--runner",
                         link->owner->settings->remote_cache, &roots);
    mb_link_send(link, &script);
    return 0;
}

/* A plainer stub gets a new shell, as the other kind of runner would. */
static int on_cannot_start(struct mb_link *link, const char *status, struct mb_error *err)
{
    const struct mb_stub *stub = mb_take(&link->stub);
    const char *said = mb_shell_noise(link->shell);
    struct mb_error none;

    if (!stub)
        return mb_fail(err, MB_ERR_HOST, "the host reported on a stub that it was not sent");
    link->bootstrap.sending = false;
    mb_fail(err, MB_ERR_HOST, "the %s stub cannot start on this host (%s%s%.200s)", stub->arch,
            strtol(status, NULL, 10) == 128 + SIGILL ? "its CPU lacks an instruction"
                                                     : "the system cannot run it",
            *said ? ": " : "", said);
    const char *plainer = mb_arch_plainer(stub->arch);
    if (!plainer || !mb_stubs_load(link->owner->settings->stubs, plainer, stub->full, &none)) {
        mb_fail(err, MB_ERR_HOST, "%s, and no plainer one is installed: see modball-stub(1)",
                err->message);
        return switch_runner(link, err);
    }
    mb_link_trace(link, "%s; trying a plainer one", err->message);
    link->bootstrap.arch = plainer;
    mb_buf_truncate(&link->bootstrap.refusals, 0);
    return open_shell(link, err);
}

static int on_refused(struct mb_link *link, const char *root_and_why, struct mb_error *err)
{
    link->bootstrap.sending = false;
    note_refusal(link, root_and_why, "");
    return mb_buf_check(&link->bootstrap.refusals, err);
}

static int on_no_root(struct mb_link *link, const char *rest, struct mb_error *err)
{
    (void)rest;
    mb_fail(err, MB_ERR_HOST,
            "no temp directory can hold and run the stub (%s); name one with --remote-tmp",
            mb_buf_str(&link->bootstrap.refusals));
    return switch_runner(link, err);
}

void mb_bootstrap_drained(struct mb_link *link)
{
    struct mb_bootstrap *bootstrap = &link->bootstrap;

    while (bootstrap->unsent && link->shell && mb_shell_backlog(link->shell) < MB_PIECE) {
        const struct mb_buf *image = &link->stub->image;
        size_t len = bootstrap->unsent < MB_PIECE ? bootstrap->unsent : MB_PIECE;
        mb_shell_write(link->shell, image->data + image->len - bootstrap->unsent, len);
        bootstrap->unsent -= len;
        link->silent_beats = 0;
    }
    mb_carry_drained(link);
}

static int on_send(struct mb_link *link, const char *rest, struct mb_error *err)
{
    (void)rest;
    if (!link->stub || link->bootstrap.sending)
        return mb_fail(err, MB_ERR_HOST, "the host asked for the stub out of turn");
    mb_link_trace(link, "PUT the stub (%s, %s, %zu bytes)", link->stub->arch,
                  link->stub->full ? "full" : "small", link->stub->image.len);
    link->bootstrap.sending = true;
    link->bootstrap.unsent = link->stub->image.len;
    mb_bootstrap_drained(link);
    return 0;
}

/* The rest of the stub may be on its way, so the next root gets a new shell. */
static int on_failed(struct mb_link *link, const char *count_and_why, struct mb_error *err)
{
    struct mb_bootstrap *bootstrap = &link->bootstrap;
    char *why;
    unsigned long tried = strtoul(count_and_why, &why, 10);

    if (tried <= bootstrap->roots_tried || tried > MB_MAX_ROOTS)
        return mb_fail(err, MB_ERR_HOST, "cannot upload the stub: %s", count_and_why);
    note_refusal(link, why + strspn(why, " "), "");
    bootstrap->roots_tried = (unsigned)tried;
    bootstrap->sending = false;
    bootstrap->unsent = 0;
    link->stub = NULL;
    return open_shell(link, err);
}

static int note_stub_started(struct mb_link *link, bool as_carrier, struct mb_error *err)
{
    if (!link->stub || link->bootstrap.unsent || as_carrier != (link->bootstrap.carried != NULL))
        return mb_fail(err, MB_ERR_HOST, "the host announced a stub that it was not sent");
    if (!link->bootstrap.sending)
        mb_link_trace(link, "the host has the stub in its cache");
    return 0;
}

static int on_stub(struct mb_link *link, const char *rest, struct mb_error *err)
{
    mb_auto_buf struct mb_buf out = {0};

    (void)rest;
    return note_stub_started(link, false, err) < 0 ? -1 : greet(link, &out, err);
}

/* From here on the stub speaks for the Python, as python.sh would. */
static int on_carrier(struct mb_link *link, const char *rest, struct mb_error *err)
{
    mb_auto_strv struct mb_strv roots = {0};

    (void)rest;
    if (note_stub_started(link, true, err) < 0)
        return -1;
    link->stub = NULL;
    link->bootstrap.for_stub = link->bootstrap.sending = false;
    mb_buf_truncate(&link->bootstrap.refusals, 0);
    list_roots(link, &roots);
    return on_trying(link, link->target->carry_python, err) < 0 ? -1
                                                                : mb_carry_greet(link, &roots, err);
}

int mb_bootstrap_line(struct mb_link *link, const char *word, const char *rest,
                      struct mb_error *err)
{
    static const struct {
        const char *word;
        bool for_stub;
        int (*handle)(struct mb_link *link, const char *rest, struct mb_error *err);
    } markers[] = {
        {"looking", false, on_looking},     {"trying", false, on_trying},
        {"unfit", false, on_unfit},         {"gave-up", false, on_gave_up},
        {"no-python", false, on_no_python}, {"python", false, on_python},
        {"machine", true, on_machine},      {"refused", true, on_refused},
        {"no-root", true, on_no_root},      {"send", true, on_send},
        {"failed", true, on_failed},        {"stub", true, on_stub},
        {"flash", true, on_flash},          {"cannot-start", true, on_cannot_start},
        {"carrier", true, on_carrier},      {"send-python", false, mb_carry_send},
    };

    /* Once an upload has begun it can only fail, or end and be run or refused. */
    if (!link->bootstrap.sending || mb_streq(word, "stub") || mb_streq(word, "carrier") ||
        mb_streq(word, "failed") ||
        ((mb_streq(word, "refused") || mb_streq(word, "cannot-start")) && !link->bootstrap.unsent))
        for (size_t i = 0; i < MB_COUNT(markers); i++)
            if (mb_streq(word, markers[i].word) && markers[i].for_stub == link->bootstrap.for_stub)
                return markers[i].handle(link, rest, err);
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
    mb_auto_buf struct mb_buf command = {0};

    link->runner.inflates = json_is_true(json_object_get(link->ready, "inflate"));
    link->runner.arch = mb_arch_of_host(machine ? machine : "",
                                        json_is_true(json_object_get(link->ready, "big_endian")));
    link->runner.python = path_in(link->ready, "executable");
    if (link->runner.python) {
        mb_shell_quote(&command, link->runner.python);
    } else {
        link->runner.python = mb_buf_str(&link->bootstrap.candidate);
        mb_buf_add_str(&command, link->runner.python);
    }
    mb_link_trace(link, "INTERPRETER %s (Python %.20s, %s), ready in %.1f ms", link->runner.python,
                  version ? version : "?",
                  link->bootstrap.carried          ? "carried"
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
