#include "base/file.h"
#include "base/shell.h"
#include "cli/commands/commands.h"
#include "cli/library.h"
#include "cli/terminal/output.h"
#include "data/textfile.h"
#include "payload/contents.h"
#include "payload/packer.h"

#include <unistd.h>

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

/* Adds the words of the program that runs a module of this style. Returns 1 if that is Python, 0
 * for the stub, or -1. */
static int add_runner(struct mb_strv *argv, const struct cli_args *args, const char *style,
                      struct mb_error *err)
{
    const char *wanted = cli_value(args, CLI_OPT_INTERPRETER);

    if (mb_streq(wanted, "stub") || mb_streq(style, mb_style_name(MB_STYLE_NATIVE)))
        return add_stub(argv, args, err);
    if (wanted && *wanted && !mb_streq(wanted, "auto")) {
        if (!mb_is_file(wanted))
            return mb_shell_split(wanted, false, argv, err) < 0 ? -1 : 1;
        mb_strv_add(argv, wanted);
        return 1;
    }
    char *python = mb_find_program("python3");
    if (python || (python = mb_find_program("python"))) {
        mb_strv_adopt(argv, python);
        return 1;
    }
    if (!mb_streq(style, mb_style_name(MB_STYLE_PYTHON)))
        return add_stub(argv, args, err);
    return mb_fail(err, MB_ERR_NOT_FOUND,
                   "this module needs Python, and there is none on PATH; give --interpreter");
}

/* Whether the folder's own __main__ is from before it took flags. */
static bool is_older(const char *dir)
{
    mb_auto_free char *path = mb_path_join(dir, MB_MAIN);
    mb_auto_buf struct mb_buf text = {0};
    struct mb_error ignored;

    return path && mb_read_text(path, &text, &ignored) == 0 && !strstr(mb_buf_str(&text), "--wrap");
}

static void add_flags(struct mb_strv *argv, const struct cli_args *args)
{
    const char *wrapper = cli_value(args, CLI_OPT_WRAP);

    mb_strv_add(argv, "execute");
    mb_strv_add(argv, wrapper ? "--wrap" : "--pdb");
    if (wrapper)
        mb_strv_add(argv, wrapper);
}

/* The module takes over this process, and with it the terminal and the exit status. */
static int execute_main(const struct cli_args *args)
{
    const char *dir = args->operands.items[0];
    mb_auto_strv struct mb_strv argv = {0};
    struct mb_error err;
    json_auto_t *manifest = mb_read_folder_manifest(dir, &err);
    bool has_flags = cli_has(args, CLI_OPT_PDB) || cli_has(args, CLI_OPT_WRAP);
    size_t len;

    if (cli_has(args, CLI_OPT_PDB) && cli_has(args, CLI_OPT_WRAP))
        return cli_fail("give either --pdb or --wrap");
    if (!manifest)
        return cli_fail("%s: %s", dir, err.message);
    int is_python = add_runner(&argv, args, mb_json_get_string(manifest, "style"), &err);
    if (is_python < 0)
        return cli_error(&err);
    if (is_python && has_flags && is_older(dir)) {
        mb_strv_add(&argv, "-c");
        mb_strv_add(&argv, mb_payload_main(&len));
    }
    mb_strv_adopt(&argv, mb_format("%s%s", dir[0] == '-' ? "./" : "", dir));
    if (has_flags)
        add_flags(&argv, args);
    if (mb_strv_check(&argv, &err) == 0) {
        execvp(argv.items[0], argv.items);
        mb_fail_errno(&err, "cannot run the interpreter %s", argv.items[0]);
    }
    return cli_error(&err);
}

const struct cli_command cli_execute_command = {
    .name = "execute",
    .bit = CLI_EXECUTE,
    .synopsis = "DIR [--pdb | --wrap COMMAND]",
    .summary = "run an exploded payload on this machine, edits included",
    .example = "modball execute debug_dir",
    .min_operands = 1,
    .max_operands = 1,
    .main = execute_main,
};
