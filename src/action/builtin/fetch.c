/* fetch: the local path comes from the task's arguments alone, never from what the host says. */
#include "action/files.h"
#include "action/registry.h"

#include "base/text.h"

#include <fcntl.h>
#include <md5.h>
#include <sha1.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct fetch {
    const char *src;
    char *dest;
    char *real_dest; /* if it exists: with links followed */
    mode_t mode;     /* and its mode */
    bool fail_on_missing, validate;
    json_t *remote; /* what stat said */

    char *draft; /* the download, until it is whole; `fd` is open while this is set */
    int fd;
    double room; /* how much more the host may send */
    SHA1_CTX sha1;
    MD5_CTX md5;
};

static bool climbs(const char *path)
{
    return mb_streq(path, "..") || mb_after(path, "../") || mb_ends_with(path, "/..") ||
           strstr(path, "/../");
}

/* The download is renamed into place, which must not replace a link or a device, nor make a
 * private file readable. */
static int examine_dest(struct fetch *fetch, struct mb_error *err)
{
    struct stat status;

    if (stat(fetch->dest, &status) < 0)
        return 0;
    if (S_ISDIR(status.st_mode))
        return mb_fail(err, MB_ERR_INPUT,
                       "%s is a directory; end dest with a slash to fetch into it", fetch->dest);
    if (!S_ISREG(status.st_mode))
        return mb_fail(err, MB_ERR_INPUT, "%s is not a regular file", fetch->dest);
    fetch->mode = status.st_mode & 0777;
    fetch->real_dest = realpath(fetch->dest, NULL);
    return fetch->real_dest ? 0 : mb_fail_errno(err, "cannot follow %s", fetch->dest);
}

static const char *final_path(const struct fetch *fetch)
{
    return fetch->real_dest ? fetch->real_dest : fetch->dest;
}

static int choose_dest(struct mb_action_context *context, const char *dest, struct mb_error *err)
{
    struct fetch *fetch = context->state;
    const char *dir = context->task->search.playbook_dir;
    mb_auto_free char *expanded = mb_expand_home(dest);
    mb_auto_free char *base = expanded ? mb_path_join(dir ? dir : "", expanded) : NULL;
    mb_auto_free char *below = NULL;
    bool flat = false;

    if (mb_action_bool(context, "flat", &flat, err) < 0)
        return -1;
    if (!flat)
        below = mb_format("%s/%s", context->task->host + strspn(context->task->host, "/"),
                          fetch->src + strspn(fetch->src, "/"));
    else
        below = strdup(mb_ends_with(dest, "/") ? mb_basename(fetch->src) : "");
    if (!base || !below)
        return mb_fail_memory(err);
    if (climbs(below))
        return mb_fail(err, MB_ERR_INPUT, "'%s' would be saved outside %s; name it without '..'",
                       below, dest);
    mb_auto_free char *path = *below ? mb_path_join(base, below) : strdup(base);
    if (!path)
        return mb_fail_memory(err);
    return (fetch->dest = mb_absolute_path(path, err)) ? examine_dest(fetch, err) : -1;
}

static json_t *describe(const struct fetch *fetch, bool changed, const char *sha1, const char *md5)
{
    return json_pack("{s:b, s:o, s:o, s:s, s:s?, s:n, s:O?}", "changed", changed, "file",
                     mb_json_string(fetch->src), "dest", mb_json_string(fetch->dest), "checksum",
                     sha1, "md5sum", md5, "remote_md5sum", "remote_checksum",
                     json_object_get(fetch->remote, "checksum"));
}

static int on_bytes(struct mb_action_context *context, const char *data, size_t len,
                    struct mb_error *err)
{
    struct fetch *fetch = context->state;

    if ((fetch->room -= (double)len) < 0)
        return mb_fail(err, MB_ERR_LIMIT, "the host sent far more of %s than it said there was",
                       fetch->src);
    SHA1Update(&fetch->sha1, (const uint8_t *)data, len);
    MD5Update(&fetch->md5, (const uint8_t *)data, len);
    return mb_write_all(fetch->fd, data, len) < 0
               ? mb_fail_errno(err, "cannot write %s", fetch->dest)
               : 0;
}

static json_t *interpret(struct mb_action_context *context, const struct mb_outcome *outcome)
{
    struct fetch *fetch = context->state;
    char sha1[MB_SHA1_TEXT_SIZE], md5[MD5_DIGEST_STRING_LENGTH];

    (void)outcome;
    return describe(fetch, true, SHA1End(&fetch->sha1, sha1), MD5End(&fetch->md5, md5));
}

static int on_downloaded(struct mb_action_context *context, json_t *result, struct mb_error *err)
{
    struct fetch *fetch = context->state;

    if (fetch->validate && !json_equal(json_object_get(result, "checksum"),
                                       json_object_get(result, "remote_checksum")))
        return mb_fail(err, MB_ERR_HOST,
                       "checksum mismatch: %s changed while it was fetched; "
                       "validate_checksum=false takes it anyway",
                       fetch->src);
    int closed = close(fetch->fd);
    fetch->fd = -1;
    if (closed < 0 || rename(fetch->draft, final_path(fetch)) < 0)
        return mb_fail_errno(err, "cannot write %s", fetch->dest);
    free(mb_take(&fetch->draft));
    return mb_action_pass_on(context, result, err);
}

static int download(struct mb_action_context *context, struct mb_error *err)
{
    struct fetch *fetch = context->state;
    mb_auto_free char *dir = mb_dirname(final_path(fetch));
    const char *path = mb_json_get_string(fetch->remote, "path");
    char token[MB_TOKEN_SIZE];

    if (mb_random_token(token, err) < 0)
        return -1;
    mb_auto_free char *draft = dir ? mb_format("%s/.modball-%s", dir, token) : NULL;
    if (!draft)
        return mb_fail_memory(err);
    if (mb_make_dirs(dir, 0777, err) < 0)
        return -1;
    if ((fetch->fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                          fetch->real_dest ? 0600 : 0666)) < 0)
        return mb_fail_errno(err, "cannot create %s", fetch->dest);
    fetch->draft = mb_take(&draft);
    if (fetch->real_dest && fchmod(fetch->fd, fetch->mode) < 0)
        return mb_fail_errno(err, "cannot keep the mode of %s", fetch->dest);
    /* Files under /proc claim to be empty, and logs grow. */
    fetch->room = mb_json_to_double(json_object_get(fetch->remote, "size")) +
                  (double)mb_config_size(context->runtime->config, MB_CFG_MAX_OUTPUT);
    SHA1Init(&fetch->sha1);
    MD5Init(&fetch->md5);
    context->download = on_bytes;
    struct mb_job job = {
        .kind = MB_JOB_GET, .preference = MB_PREFER_OPEN, .path = path ? path : fetch->src};
    return mb_action_job(context, &job, interpret, on_downloaded, err);
}

static int nothing_to_fetch(struct mb_action_context *context, const char *why)
{
    struct fetch *fetch = context->state;

    return mb_action_finish(context,
                            json_pack("{s:b, s:o, s:o}", "failed", fetch->fail_on_missing, "file",
                                      mb_json_string(fetch->src), "msg", mb_json_string(why)));
}

static int on_stat(struct mb_action_context *context, json_t *result, struct mb_error *err)
{
    struct fetch *fetch = context->state;
    char sha1[MB_SHA1_TEXT_SIZE], md5[MD5_DIGEST_STRING_LENGTH];

    if (!(fetch->remote = json_incref((json_t *)mb_stat_of(result, err))))
        return nothing_to_fetch(context, err->message);
    if (!mb_member_true(fetch->remote, "exists"))
        return nothing_to_fetch(context, "the remote file does not exist, not transferring");
    if (!mb_member_true(fetch->remote, "isreg"))
        return nothing_to_fetch(context, "the remote file is a directory or a special file, and "
                                         "fetch cannot work on those");
    if (!mb_member_true(fetch->remote, "readable"))
        return nothing_to_fetch(context, "no read permission on the remote file, not transferring");
    if (mb_is_file(fetch->dest) && mb_local_sha1(context->runtime, fetch->dest, sha1, err) == 0 &&
        mb_streq(sha1, mb_json_get_string(fetch->remote, "checksum")))
        return mb_action_finish(context, describe(fetch, false, sha1, MD5File(fetch->dest, md5)));
    return download(context, err);
}

static int start(struct mb_action_context *context, json_t *none, struct mb_error *err)
{
    struct fetch *fetch = context->state;
    const char *dest = mb_action_text(context, "dest");

    (void)none;
    fetch->fail_on_missing = fetch->validate = true;
    if (!(fetch->src = mb_action_text(context, "src")) || !dest || !*dest)
        return mb_fail(err, MB_ERR_INPUT, "src and dest are required");
    if (mb_action_bool(context, "fail_on_missing", &fetch->fail_on_missing, err) < 0 ||
        mb_action_bool(context, "validate_checksum", &fetch->validate, err) < 0 ||
        choose_dest(context, dest, err) < 0)
        return -1;
    if (context->task->check_mode)
        return mb_action_finish(context, json_pack("{s:b, s:s}", "skipped", true, "msg",
                                                   "check mode is not supported for fetch"));
    return mb_action_stat(context, fetch->src, true, true, on_stat, err);
}

static void release(void *state)
{
    struct fetch *fetch = state;

    if (fetch->draft) {
        mb_close(&fetch->fd);
        unlink(fetch->draft);
    }
    free(fetch->draft);
    free(fetch->dest);
    free(fetch->real_dest);
    json_decref(fetch->remote);
}

const struct mb_action mb_action_fetch = {
    .start = start,
    .reads_names = true,
    .options =
        (const char *const[]){"src", "dest", "flat", "fail_on_missing", "validate_checksum", NULL},
    .ignores_others = true,
    .state_size = sizeof(struct fetch),
    .release = release,
};
