#include "base/file.h"
#include "base/shell.h"
#include "cli/commands.h"
#include "cli/library.h"
#include "cli/output.h"
#include "data/textfile.h"
#include "payload/packer.h"
#include "payload/reader.h"

#include <unistd.h>

static json_t *read_manifest(const char *dir, struct mb_error *err)
{
    mb_auto_free char *path = mb_path_join(dir, MB_MANIFEST), *entry = mb_path_join(dir, MB_MAIN);
    mb_auto_buf struct mb_buf text = {0};

    if (!path || !entry)
        mb_fail_memory(err);
    else if (!mb_is_file(path) || !mb_is_file(entry))
        mb_fail(err, MB_ERR_INPUT,
                "not an exploded payload, which is a folder with " MB_MANIFEST " and " MB_MAIN
                " in it; `modball explode FILE` makes one");
    else if (mb_read_text(path, &text, err) == 0)
        return mb_manifest_parse(&text, err);
    return NULL;
}

static int add_stub(struct mb_strv *argv, const struct cli_args *args, struct mb_error *err)
{
    cli_auto_library struct cli_library library = {0};
    char *path;

    if (cli_library_open(&library, args, err) < 0 ||
        !(path = mb_stubs_local_path(library.stubs, err)))
        return -1;
    mb_strv_adopt(argv, path);
    return 0;
}

/* Adds the words of the program that runs a module of this style. */
static int add_runner(struct mb_strv *argv, const struct cli_args *args, const char *style,
                      struct mb_error *err)
{
    const char *wanted = cli_value(args, CLI_OPT_INTERPRETER);

    if (mb_streq(wanted, "stub") || mb_streq(style, mb_style_name(MB_STYLE_NATIVE)))
        return add_stub(argv, args, err);
    if (wanted && *wanted && !mb_streq(wanted, "auto")) {
        if (!mb_is_file(wanted))
            return mb_shell_split(wanted, false, argv, err);
        mb_strv_add(argv, wanted);
        return 0;
    }
    char *python = mb_find_program("python3");
    if (python || (python = mb_find_program("python"))) {
        mb_strv_adopt(argv, python);
        return 0;
    }
    if (!mb_streq(style, mb_style_name(MB_STYLE_PYTHON)))
        return add_stub(argv, args, err);
    return mb_fail(err, MB_ERR_NOT_FOUND,
                   "this module needs Python, and there is none on PATH; give --interpreter");
}

/* The module takes over this process, and with it the terminal and the exit status. */
static int execute_main(const struct cli_args *args)
{
    const char *dir = args->operands.items[0];
    mb_auto_strv struct mb_strv argv = {0};
    struct mb_error err;
    json_auto_t *manifest = read_manifest(dir, &err);

    if (!manifest)
        return cli_fail("%s: %s", dir, err.message);
    if (add_runner(&argv, args, mb_json_get_string(manifest, "style"), &err) < 0)
        return cli_error(&err);
    mb_strv_adopt(&argv, mb_format("%s%s", dir[0] == '-' ? "./" : "", dir));
    if (mb_strv_check(&argv, &err) == 0) {
        execvp(argv.items[0], argv.items);
        mb_fail_errno(&err, "cannot run the interpreter %s", argv.items[0]);
    }
    return cli_error(&err);
}

const struct cli_command cli_execute_command = {
    .name = "execute",
    .bit = CLI_EXECUTE,
    .synopsis = "DIR",
    .summary = "run an exploded payload on this machine, edits included",
    .example = "modball execute debug_dir",
    .min_operands = 1,
    .max_operands = 1,
    .main = execute_main,
};
