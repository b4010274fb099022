/* fetch: the local path comes from the task's arguments alone, never from what the host says. */
#include "action/checksum.h"
#include "action/files.h"
#include "action/job.h"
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
                       "dest is an existing directory; end it with a slash to fetch into %s",
                       fetch->dest);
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

static int choose_dest(struct mb_action_context *context, struct fetch *fetch, const char *dest,
                       struct mb_error *err)
{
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

static json_t *describe(const struct fetch *fetch, bool changed, const char *sha1, const char *md5,
                        struct mb_error *err)
{
    return mb_json_pack(err, "{s:b, s:o, s:o, s:s, s:s, s:n, s:O?}", "changed", changed, "file",
                        mb_json_string(fetch->src), "dest", mb_json_string(fetch->dest), "checksum",
                        sha1, "md5sum", md5, "remote_md5sum", "remote_checksum",
                        json_object_get(fetch->remote, "checksum"));
}

static int on_bytes(void *arg, const char *data, size_t len, struct mb_error *err)
{
    struct fetch *fetch = arg;

    if ((fetch->room -= (double)len) < 0)
        return mb_fail(err, MB_ERR_LIMIT, "the host sent far more of %s than it said there was",
                       fetch->src);
    SHA1Update(&fetch->sha1, (const uint8_t *)data, len);
    MD5Update(&fetch->md5, (const uint8_t *)data, len);
    return mb_write_all(fetch->fd, data, len) < 0
               ? mb_fail_errno(err, "cannot write %s", fetch->dest)
               : 0;
}

static int open_draft(struct fetch *fetch, struct mb_error *err)
{
    mb_auto_free char *dir = mb_dirname(final_path(fetch));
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
    return 0;
}

static int keep_draft(struct fetch *fetch, struct mb_error *err)
{
    int closed = close(fetch->fd);

    fetch->fd = -1;
    if (closed < 0 || rename(fetch->draft, final_path(fetch)) < 0)
        return mb_fail_errno(err, "cannot write %s", fetch->dest);
    free(mb_take(&fetch->draft));
    return 0;
}

static mb_waits json_t *download(struct mb_action_context *context, struct fetch *fetch,
                                 struct mb_error *err)
{
    const char *path = mb_json_get_string(fetch->remote, "path");
    struct mb_job job = {
        .kind = MB_JOB_GET, .preference = MB_PREFER_OPEN, .path = path ? path : fetch->src};
    char sha1[MB_SHA1_TEXT_SIZE], md5[MD5_DIGEST_STRING_LENGTH];

    /* Files under /proc claim to be empty, and logs grow. */
    fetch->room = mb_json_to_double(json_object_get(fetch->remote, "size")) +
                  (double)mb_config_size(context->runtime->config, MB_CFG_MAX_OUTPUT);
    SHA1Init(&fetch->sha1);
    MD5Init(&fetch->md5);
    if (open_draft(fetch, err) < 0 ||
        !mb_run_job(context, &job, &(struct mb_job_hooks){.download = on_bytes, .arg = fetch}, err))
        return NULL;
    SHA1End(&fetch->sha1, sha1);
    if (fetch->validate && !mb_streq(sha1, mb_json_get_string(fetch->remote, "checksum")))
        return mb_fail_null(err, MB_ERR_HOST,
                            "checksum mismatch: %s changed while it was fetched; "
                            "validate_checksum=false takes it anyway",
                            fetch->src);
    if (keep_draft(fetch, err) < 0)
        return NULL;
    return describe(fetch, true, sha1, MD5End(&fetch->md5, md5), err);
}

/* Why the remote file cannot be fetched, or NULL if it can. */
static const char *obstacle(const json_t *remote)
{
    if (!mb_member_true(remote, "exists"))
        return "the remote file does not exist, not transferring";
    if (!mb_member_true(remote, "isreg"))
        return "the remote file is a directory or a special file, not transferring";
    if (!mb_member_true(remote, "readable"))
        return "the remote file is not readable, not transferring";
    return NULL;
}

static mb_waits json_t *fetch_if_different(struct mb_action_context *context, struct fetch *fetch,
                                           struct mb_error *err)
{
    char sha1[MB_SHA1_TEXT_SIZE], md5[MD5_DIGEST_STRING_LENGTH];

    if (!(fetch->remote = mb_remote_stat(context, fetch->src, true, true, err)) && context->failure)
        return NULL;

    const char *why = fetch->remote ? obstacle(fetch->remote) : err->message;
    if (why)
        return mb_json_pack(err, "{s:b, s:o, s:o}", "failed", fetch->fail_on_missing, "file",
                            mb_json_string(fetch->src), "msg",
                            mb_json_format("%s%s", why, fetch->fail_on_missing ? "" : ", ignored"));
    if (mb_is_file(fetch->dest) && mb_local_sha1(context->runtime, fetch->dest, sha1, err) == 0 &&
        mb_streq(sha1, mb_json_get_string(fetch->remote, "checksum")) &&
        mb_local_md5(context->runtime, fetch->dest, md5, err) == 0)
        return describe(fetch, false, sha1, md5, err);
    return download(context, fetch, err);
}

static void free_fetch(struct fetch *fetch)
{
    if (fetch->draft) {
        mb_close(&fetch->fd);
        unlink(fetch->draft);
    }
    free(fetch->draft);
    free(fetch->dest);
    free(fetch->real_dest);
    json_decref(fetch->remote);
}

static mb_waits json_t *run(struct mb_action_context *context, struct mb_error *err)
{
    __attribute__((cleanup(free_fetch))) struct fetch fetch = {
        .src = mb_action_text(context, "src"), .fail_on_missing = true, .validate = true};
    const char *dest = mb_action_text(context, "dest");

    if (!fetch.src || !dest || !*dest)
        return mb_fail_null(err, MB_ERR_INPUT, "src and dest are required");
    if (mb_action_bool(context, "fail_on_missing", &fetch.fail_on_missing, err) < 0 ||
        mb_action_bool(context, "validate_checksum", &fetch.validate, err) < 0 ||
        choose_dest(context, &fetch, dest, err) < 0)
        return NULL;
    if (context->task->check_mode)
        return mb_json_pack(err, "{s:b, s:s}", "skipped", true, "msg",
                            "check mode not (yet) supported for this module");
    return fetch_if_different(context, &fetch, err);
}

const struct mb_action mb_action_fetch = {
    .run = run,
    .reads_names = true,
    .options =
        (const char *const[]){"src", "dest", "flat", "fail_on_missing", "validate_checksum", NULL},
    .ignores_others = true,
};
