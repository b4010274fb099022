/* The stub's command line. */
#include "base/file.h"
#include "base/limits.h"
#include "native.h"

#include <stdio.h>
#include <unistd.h>

static int print_json(json_t *value)
{
    mb_auto_buf struct mb_buf text = {0};

    mb_json_write(&text, value, 0);
    mb_buf_add_char(&text, '\n');
    json_decref(value);
    return text.failed || mb_write_all(STDOUT_FILENO, text.data, text.len) < 0;
}

static int run_module(const char *name, const char *path, struct mb_error *err)
{
    static struct mb_buf text;
    static json_t *document;
    const struct native_module *module = native_find(name);

    if (!module)
        return mb_fail(err, MB_ERR_NOT_FOUND, "no native module %s", name);
    if (path ? mb_read_file(path, MB_MAX_ARGS, &text, err)
             : mb_read_fd(STDIN_FILENO, "stdin", MB_MAX_ARGS, &text, err))
        return -1;
    if (!(document = mb_json_parse(text.data, text.len, err)))
        return -1;
    json_t *args = json_object_get(document, "ANSIBLE_MODULE_ARGS");
    native_run(module, args ? args : document, -1);
}

int main(int argc, char **argv)
{
    struct mb_error err;

    if (argc == 2 && mb_streq(argv[1], "--describe"))
        return print_json(native_describe());
    if (argc >= 3 && mb_streq(argv[1], "--module") && run_module(argv[2], argv[3], &err) < 0)
        fprintf(stderr, "modball-stub: %s\n", err.message);
    return 1;
}
