#include "action/files.h"

#include "action/module.h"
#include "base/text.h"
#include "config/config.h"
#include "data/loader.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_places(struct mb_strv *places, const char *dir, const char *subdir,
                       const char *name)
{
    mb_strv_adopt(places, mb_format("%s/%s/%s", dir, subdir, name));
    mb_strv_adopt(places, mb_path_join(dir, name));
}

char *mb_find_in(const struct mb_strv *dirs, const char *subdir, const char *name,
                 struct mb_error *err)
{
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
        mb_fail(err, MB_ERR_NOT_FOUND,
                "Could not find or access '%s' on the Ansible Controller; tried %s", name,
                mb_buf_str(&tried));
    return NULL;
}

char *mb_find_local(const struct mb_action_context *context, const char *subdir, const char *name,
                    struct mb_error *err)
{
    return mb_find_in(context->task->search.file_dirs, subdir, name, err);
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

int mb_decrypt_source(struct mb_action_context *context, const char *path,
                      const struct mb_buf **plaintext, struct mb_error *err)
{
    bool decrypt = true;

    *plaintext = NULL;
    if (mb_action_bool(context, "decrypt", &decrypt, err) < 0)
        return -1;
    if (access(path, F_OK) == 0 && !mb_is_file(path))
        return mb_fail(err, MB_ERR_INPUT, "%s is not a regular file", path);
    if (!decrypt)
        return 0;
    return mb_vault_decrypt_file(&mb_config_loader(context->runtime->config)->vault, path,
                                 plaintext, err);
}

int mb_prepare_upload(struct mb_action_context *context, struct mb_upload *upload,
                      struct mb_error *err)
{
    if (mb_decrypt_source(context, upload->path, &upload->content, err) < 0)
        return -1;
    if (upload->content)
        upload->path = NULL;
    return 0;
}

mb_waits json_t *mb_remote_stat(struct mb_action_context *context, const char *path, bool follow,
                                bool checksum, struct mb_error *err)
{
    struct mb_module_run run = {
        .name = "ansible.legacy.stat",
        .args = json_pack("{s:o, s:b, s:b, s:s, s:b, s:b}", "path", mb_json_string(path), "follow",
                          follow, "get_checksum", checksum, "checksum_algorithm", "sha1",
                          "get_mime", false, "get_attributes", false),
        .is_probe = true,
    };
    json_auto_t *result = mb_execute_module(context, &run, err);
    json_t *facts = json_object_get(result, "stat");
    const char *why = mb_json_get_string(result, "msg");

    if (json_is_object(facts) && mb_status_of(result) != MB_STATUS_FAILED)
        return json_incref(facts);
    if (result)
        mb_fail(err, MB_ERR_HOST, "cannot examine the file on the host: %s",
                why ? why : "stat failed");
    return NULL;
}

mb_waits int mb_remote_exists(struct mb_action_context *context, const char *path,
                              struct mb_error *err)
{
    json_auto_t *facts = mb_remote_stat(context, path, true, false, err);

    return facts ? mb_member_true(facts, "exists") : -1;
}

bool mb_member_true(const json_t *object, const char *key)
{
    return mb_json_truthy(json_object_get(object, key));
}
