/* The controller's side of payloads/shell/stub.sh: choosing a stub, and sending it. */
#include "host/bootstrap.h"

#include "host/script.h"
#include "payload/arch.h"

#include <signal.h>

/* `machine` is the output of uname -sm, then "big" on a big-endian MIPS. */
static struct mb_stub *stub_for(struct mb_link *link, const char *machine, struct mb_error *err)
{
    mb_auto_strv struct mb_strv words = {0};
    const char *arch = link->bootstrap->arch;

    mb_strv_split(&words, machine, " ");
    if (words.count != 2 && !(words.count == 3 && mb_streq(words.items[2], "big")))
        mb_fail(err, MB_ERR_HOST, "cannot tell the host's CPU: uname gave '%.200s'", machine);
    else if (!mb_streq(words.items[0], "Linux"))
        mb_fail(err, MB_ERR_HOST, "there is no stub for %.64s: stubs run only on Linux",
                words.items[0]);
    else
        return mb_stubs_load(link->owner->settings->stubs,
                             arch ? arch : mb_arch_of_host(words.items[1], words.count == 3),
                             link->request->job.needs_full_stub && !link->bootstrap->carried, err);
    return NULL;
}

static int on_flash(struct mb_link *link, const char *rest, struct mb_error *err)
{
    (void)rest;
    (void)err;
    link->bootstrap->spare_flash = true;
    return 0;
}

static int on_machine(struct mb_link *link, const char *machine, struct mb_error *err)
{
    mb_auto_buf struct mb_buf script = {0};
    mb_auto_strv struct mb_strv roots = {0};

    if (!(link->stub = stub_for(link, machine, err))) {
        err->code = MB_ERR_HOST;
        return mb_bootstrap_switch_runner(link, err);
    }
    if (link->bootstrap->carried && mb_carry_check_cpu(link, err) < 0)
        return -1;
    mb_bootstrap_list_roots(link, &roots);
    mb_buf_printf(&script, "roots_tried=%u; ", link->bootstrap->roots_tried);
    mb_script_start_stub(&script, link->stub, link->bootstrap->carried ? "--carry" : "--runner",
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

    link->bootstrap->sending = false;
    mb_fail(err, MB_ERR_HOST, "the %s stub cannot start on this host (%s%s%.200s)", stub->arch,
            strtol(status, NULL, 10) == 128 + SIGILL ? "its CPU lacks an instruction"
                                                     : "the system cannot run it",
            *said ? ": " : "", said);
    const char *plainer = mb_arch_plainer(stub->arch);
    if (!plainer || !mb_stubs_load(link->owner->settings->stubs, plainer, stub->full, &none)) {
        mb_fail(err, MB_ERR_HOST, "%s, and none for an older CPU is installed: see modball-stub(1)",
                err->message);
        return mb_bootstrap_switch_runner(link, err);
    }
    mb_link_trace(link, "%s; trying one for an older CPU", err->message);
    link->bootstrap->arch = plainer;
    mb_buf_truncate(&link->bootstrap->refusals, 0);
    return mb_bootstrap_open_shell(link, err);
}

static int on_refused(struct mb_link *link, const char *root_and_why, struct mb_error *err)
{
    link->bootstrap->sending = false;
    mb_bootstrap_note_refusal(link, root_and_why, "");
    return mb_buf_check(&link->bootstrap->refusals, err);
}

static int on_no_root(struct mb_link *link, const char *rest, struct mb_error *err)
{
    (void)rest;
    mb_fail(err, MB_ERR_HOST,
            "no temp directory can hold and run the stub (%s); name one with --remote-tmp",
            mb_buf_str(&link->bootstrap->refusals));
    return mb_bootstrap_switch_runner(link, err);
}

void mb_bootstrap_drained(struct mb_link *link)
{
    struct mb_bootstrap *bootstrap = link->bootstrap;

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
    if (!link->stub)
        return mb_fail(err, MB_ERR_HOST, "the host asked for the stub out of turn");
    mb_link_trace(link, "PUT the stub (%s, %s, %zu bytes)", link->stub->arch,
                  link->stub->full ? "full" : "small", link->stub->image.len);
    link->bootstrap->sending = true;
    link->bootstrap->unsent = link->stub->image.len;
    mb_bootstrap_drained(link);
    return 0;
}

/* The rest of the stub may be on its way, so the next root gets a new shell. */
static int on_failed(struct mb_link *link, const char *count_and_why, struct mb_error *err)
{
    struct mb_bootstrap *bootstrap = link->bootstrap;
    char *why;
    unsigned long tried = strtoul(count_and_why, &why, 10);

    if (tried <= bootstrap->roots_tried || tried > MB_MAX_ROOTS)
        return mb_fail(err, MB_ERR_HOST, "cannot upload the stub: %s", count_and_why);
    mb_bootstrap_note_refusal(link, why + strspn(why, " "), "");
    bootstrap->roots_tried = (unsigned)tried;
    bootstrap->sending = false;
    bootstrap->unsent = 0;
    link->stub = NULL;
    return mb_bootstrap_open_shell(link, err);
}

static int note_stub_started(struct mb_link *link, bool as_carrier, struct mb_error *err)
{
    if (!link->stub || link->bootstrap->unsent || as_carrier != (link->bootstrap->carried != NULL))
        return mb_fail(err, MB_ERR_HOST, "the host announced a stub that it was not sent");
    if (!link->bootstrap->sending)
        mb_link_trace(link, "the host has the stub in its cache");
    return 0;
}

static int on_stub(struct mb_link *link, const char *rest, struct mb_error *err)
{
    mb_auto_buf struct mb_buf out = {0};

    (void)rest;
    return note_stub_started(link, false, err) < 0 ? -1 : mb_bootstrap_greet(link, &out, err);
}

/* From here on the stub speaks for the Python, as python.sh would. */
static int on_carrier(struct mb_link *link, const char *rest, struct mb_error *err)
{
    mb_auto_strv struct mb_strv roots = {0};

    (void)rest;
    if (note_stub_started(link, true, err) < 0)
        return -1;
    link->stub = NULL;
    link->bootstrap->for_stub = link->bootstrap->sending = false;
    mb_buf_truncate(&link->bootstrap->refusals, 0);
    mb_bootstrap_list_roots(link, &roots);
    mb_buf_truncate(&link->bootstrap->candidate, 0);
    mb_buf_add_str(&link->bootstrap->candidate, link->target->carry_python);
    link->bootstrap->explained = false;
    return mb_carry_greet(link, &roots, err);
}

/* Once an upload has begun it can only fail, or end and be run or refused. */
const struct mb_marker *mb_stub_markers(const struct mb_link *link)
{
    static const struct mb_marker before[] = {
        {"flash", on_flash},     {"machine", on_machine}, {"refused", on_refused},
        {"no-root", on_no_root}, {"send", on_send},       {"failed", on_failed},
        {"stub", on_stub},       {"carrier", on_carrier}, {0}};
    static const struct mb_marker during[] = {{"failed", on_failed}, {"stub", on_stub}, {0}};
    static const struct mb_marker after[] = {
        {"failed", on_failed}, {"refused", on_refused}, {"cannot-start", on_cannot_start},
        {"stub", on_stub},     {"carrier", on_carrier}, {0}};

    return !link->bootstrap->sending ? before : link->bootstrap->unsent ? during : after;
}
