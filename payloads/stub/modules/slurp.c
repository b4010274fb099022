#include "base/limits.h"
#include "base/text.h"
#include "native/module.h"
#include "native/path.h"

#include <errno.h>

static const struct native_option options[] = {
    {.name = "src", .type = OPTION_PATH, .aliases = "path", .required = true},
    {0},
};

/* Playbooks test for these words, whose first letter Ansible has changed. */
static _Noreturn void fail_as_ansible(const char *message, const char *path)
{
    module_fail("%c%s: %s", task.ansible_minor < 19 ? *message - 'A' + 'a' : *message, message + 1,
                path);
}

static void run(void)
{
    mb_auto_buf struct mb_buf content = {0}, encoded = {0};
    const char *path = arg_str("src");
    struct mb_error err;

    if (mb_read_file(path, MB_MAX_SLURP, &content, &err) < 0) {
        if (err.code == MB_ERR_NOT_FOUND)
            fail_as_ansible("File not found", path);
        if (err.code == MB_ERR_SYSTEM && errno == EACCES)
            fail_as_ansible("File is not readable", path);
        if (mb_is_dir(path))
            fail_as_ansible("Source is a directory and must be a file", path);
        module_fail("%s%s", err.message, err.code == MB_ERR_LIMIT ? ": use fetch" : "");
    }
    mb_add_base64(&encoded, content.data, content.len);
    mb_buf_free(&content);
    put(task.result, "content", mb_json_from_buf(&encoded));
    put_str(task.result, "source", path);
    put_str(task.result, "encoding", "base64");
}

const struct native_module slurp_module = {
    .name = "slurp",
    .summary = "Read a file, as base64",
    .source_crc = 0x13e484d7,
    .options = options,
    .run = run,
};
