/* The controller's side of payloads/stub/payload/carry.c: a Python for a host that has none. */
#include "host/bootstrap.h"

#include "base/text.h"
#include "host/script.h"
#include "payload/arch.h"

#include <inttypes.h>

int mb_carry_prepare(struct mb_link *link, struct mb_error *err)
{
    link->bootstrap->carried =
        mb_carried_survey(&link->owner->carried, link->target->carry_python, err);
    return link->bootstrap->carried ? 0 : mb_fail_within(err, "cannot carry a Python");
}

int mb_carry_check_cpu(const struct mb_link *link, struct mb_error *err)
{
    const struct mb_buf *program = &link->bootstrap->carried->program;
    const char *other = mb_arch_misfit(link->stub->arch, program->data, program->len);

    if (!other)
        return 0;
    return mb_fail(err, MB_ERR_HOST,
                   "the Python in %s is for %s, and this host is %s; give it another in "
                   "modball_carry_python",
                   link->target->carry_python, other, link->stub->arch);
}

int mb_carry_greet(struct mb_link *link, const struct mb_strv *roots, struct mb_error *err)
{
    const struct mb_carried *carried = link->bootstrap->carried;
    const char *oldest = link->request->job.python_min;
    mb_auto_buf struct mb_buf loader = {0};
    mb_auto_buf struct mb_buf digest = {0};
    mb_auto_buf struct mb_buf out = {0};

    mb_script_loader(&loader);
    if (link->owner->settings->remote_cache)
        mb_add_hex(&digest, carried->digest, MB_DIGEST_SIZE);
    json_auto_t *hello =
        json_pack("{s:o, s:I, s:o, s:o, s:s, s:s*}", "roots", mb_json_from_strv(roots), "heartbeat",
                  (json_int_t)mb_target_heartbeat(link->target), "python",
                  mb_json_string(carried->python), "loader", mb_json_from_buf(&loader), "oldest",
                  oldest ? oldest : MB_OLDEST_PYTHON, "digest", digest.data);
    if (mb_frame_add_json(&out, MB_FRAME_HELLO, digest.failed ? NULL : hello, err) < 0)
        return -1;
    mb_link_send(link, &out);
    return 0;
}

int mb_carry_send(struct mb_link *link, const char *rest, struct mb_error *err)
{
    struct mb_bootstrap *bootstrap = link->bootstrap;

    (void)rest;
    if (!bootstrap->carried || bootstrap->python_asked_for)
        return mb_fail(err, MB_ERR_HOST, "the host asked for a Python out of turn");
    bootstrap->python_asked_for = true;
    if (!(bootstrap->python = mb_archive_open(link->target->carry_python, err)))
        return -1;
    mb_link_trace(link, "PUT the Python in %s (%" PRIu64 " bytes)", link->target->carry_python,
                  bootstrap->carried->size);
    mb_carry_drained(link);
    return 0;
}

void mb_carry_drained(struct mb_link *link)
{
    struct mb_archive **python = &link->bootstrap->python;

    while (*python && link->shell && mb_shell_backlog(link->shell) < 4 * MB_PIECE) {
        mb_auto_buf struct mb_buf piece = {0};
        struct mb_error err;
        int status = mb_archive_stream(*python, &piece, &err);

        if (status < 0)
            mb_link_abort(link, &err);
        else
            mb_link_send(link, &piece);
        if (status < 0 || mb_archive_is_sent(*python))
            mb_archive_close(python);
        link->silent_beats = 0;
    }
}
