#include "action/files.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sha1.h>
#include <sys/stat.h>
#include <unistd.h>

#define VAULT_HEADER "$ANSIBLE_VAULT;"

static void add_places(struct mb_strv *places, const char *dir, const char *subdir,
                       const char *name)
{
    mb_strv_adopt(places, mb_format("%s/%s/%s", dir, subdir, name));
    mb_strv_adopt(places, mb_path_join(dir, name));
}

char *mb_find_local(const struct mb_action_context *context, const char *subdir, const char *name,
                    struct mb_error *err)
{
    const struct mb_strv *dirs = context->task->search.file_dirs;
    mb_auto_strv struct mb_strv places = {0};
    mb_auto_buf struct mb_buf tried = {0};

    if (name[0] == '/' || name[0] == '~')
        mb_strv_adopt(&places, mb_expand_home(name));
    else if (!dirs || dirs->count == 0)
        add_places(&places, ".", subdir, name);
    else
        for (size_t i = 0; i < dirs->count; i++)
            add_places(&places, dirs->items[i], subdir, name);

    for (size_t i = 0; i < places.count && !places.failed; i++) {
        if (access(places.items[i], F_OK) == 0)
            return mb_absolute_path(places.items[i], err);
    }
    mb_strv_join(&places, ", ", &tried);
    if (mb_buf_check(&tried, err) == 0)
        mb_fail(err, MB_ERR_NOT_FOUND, "could not find or access '%s' on the controller; tried %s",
                name, mb_buf_str(&tried));
    return NULL;
}

int mb_read_start(const char *path, size_t len, struct mb_buf *out, struct mb_error *err)
{
    mb_auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char *room = mb_buf_reserve(out, len);
    struct stat status;

    if (!room)
        return mb_fail_memory(err);
    if (fd < 0 || fstat(fd, &status) < 0)
        return mb_fail_errno(err, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return mb_fail(err, MB_ERR_INPUT, "%s is not a regular file", path);
    ssize_t got = read(fd, room, len);
    if (got < 0)
        return mb_fail_errno(err, "cannot read %s", path);
    mb_buf_commit(out, (size_t)got);
    return 0;
}

int mb_refuse_vault(struct mb_action_context *context, const char *path, struct mb_error *err)
{
    mb_auto_buf struct mb_buf start = {0};
    bool decrypt = true;

    if (mb_action_bool(context, "decrypt", &decrypt, err) < 0 ||
        mb_read_start(path, sizeof VAULT_HEADER, &start, err) < 0)
        return -1;
    if (decrypt && mb_after(start.data, VAULT_HEADER))
        return mb_fail(err, MB_ERR_UNSUPPORTED,
                       "%s is a vault file, which modball cannot decrypt; decrypt=false sends it "
                       "as it is",
                       path);
    return 0;
}

int mb_local_sha1(struct mb_runtime *runtime, const char *path, char sha1[MB_SHA1_TEXT_SIZE],
                  struct mb_error *err)
{
    struct stat status;

    if (stat(path, &status) < 0)
        return mb_fail_errno(err, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return mb_fail(err, MB_ERR_INPUT, "%s is not a regular file", path);

    /* A small file is cheap to read again, and could change twice within one tick of the clock. */
    bool large = status.st_size > (off_t)MB_MIB;
    mb_auto_free char *key = mb_format("%ju %ju %jd %jd.%ld", (uintmax_t)status.st_dev,
                                       (uintmax_t)status.st_ino, (intmax_t)status.st_size,
                                       (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    const char *known = key ? mb_json_get_string(runtime->checksums, key) : NULL;
    if (known)
        memcpy(sha1, known, MB_SHA1_TEXT_SIZE);
    else if (!SHA1File(path, sha1))
        return mb_fail_errno(err, "cannot read %s", path);
    else if (key && large)
        mb_json_set(runtime->checksums, key, mb_json_string(sha1));
    return 0;
}

int mb_action_stat(struct mb_action_context *context, const char *path, bool follow, bool checksum,
                   mb_step *next, struct mb_error *err)
{
    struct mb_module_run run = {
        .name = "ansible.legacy.stat",
        .args = json_pack("{s:o, s:b, s:b, s:s, s:b, s:b}", "path", mb_json_string(path), "follow",
                          follow, "get_checksum", checksum, "checksum_algorithm", "sha1",
                          "get_mime", false, "get_attributes", false),
        .is_probe = true,
    };

    return mb_execute_module(context, &run, next, err);
}

const json_t *mb_stat_of(const json_t *result, struct mb_error *err)
{
    const json_t *facts = json_object_get(result, "stat");
    const char *why = mb_json_get_string(result, "msg");

    if (json_is_object(facts) && mb_status_of(result) != MB_STATUS_FAILED)
        return facts;
    mb_fail(err, MB_ERR_HOST, "cannot examine the file on the host: %s", why ? why : "stat failed");
    return NULL;
}

bool mb_member_true(const json_t *object, const char *key)
{
    return mb_json_truthy(json_object_get(object, key));
}
