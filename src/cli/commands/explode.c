#include "format/explode.h"
#include "base/file.h"
#include "base/shell.h"
#include "cli/commands/commands.h"
#include "cli/remote.h"
#include "cli/terminal/output.h"
#include "payload/packer.h"
#include "payload/reader.h"

static void say_what_next(const struct mb_reader *reader, const char *dir)
{
    const char *file = mb_json_get_string(reader->manifest, "file");
    mb_auto_buf struct mb_buf quoted = {0};

    cli_print(CLI_PLAIN, "Module expanded into:\n%s\n", dir);
    if (!mb_zip_find(&reader->zip, MB_MAIN))
        return;
    if (!mb_zip_find(&reader->zip, MB_ARGS))
        cli_print(CLI_PLAIN, "It holds no arguments (no_log): write them to the file args there, "
                             "as {\"ANSIBLE_MODULE_ARGS\": {...}}\n");
    mb_buf_add_str(&quoted, dir[0] == '-' ? "./" : "");
    mb_shell_quote(&quoted, dir);
    cli_print(CLI_PLAIN, "Edit %s%sargs, then run: modball execute %s\n", file ? file : "",
              file ? " or " : "", mb_buf_str(&quoted));
}

static int explode_main(const struct cli_args *args)
{
    const char *path = args->operands.items[0], *dir = cli_value(args, CLI_OPT_OUTPUT);
    int folder_len = mb_is_file(path) ? (int)(mb_basename(path) - path) : 0; /* none for a host's */
    mb_auto_free char *beside = mb_format("%.*sdebug_dir", folder_len, path);
    mb_auto_reader struct mb_reader reader = {0};
    struct mb_error err;

    if (dir && !*dir)
        return cli_fail("-o needs the name of a folder");
    if (!dir && !(dir = beside))
        return cli_fail("out of memory");

    int status = cli_open_payload(args, &reader);
    if (status != CLI_EXIT_OK)
        return status;
    if (mb_explode(&reader.zip, &reader.environment, dir, cli_has(args, CLI_OPT_FORCE), &err) < 0)
        return cli_fail("cannot explode %s: %s", path, err.message);
    say_what_next(&reader, dir);
    return CLI_EXIT_OK;
}

const struct cli_command cli_explode_command = {
    .name = "explode",
    .bit = CLI_EXPLODE,
    .synopsis = "FILE | HOST:PATH [-o DIR] [FLAGS]",
    .summary = "unpack a payload or an AnsiballZ file, by default into debug_dir beside it",
    .example = "modball explode stat.modball -o debug_dir",
    .min_operands = 1,
    .max_operands = 1,
    .main = explode_main,
};
