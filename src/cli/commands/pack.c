#include "action/pack.h"
#include "cli/commands/commands.h"
#include "cli/library.h"
#include "cli/terminal/output.h"

static int pack_main(const struct cli_args *args)
{
    const char *path = cli_value(args, CLI_OPT_OUTPUT);
    struct mb_error err;

    if (!path || !*path)
        return cli_fail("pack needs -o FILE, to say where the payload goes");
    struct mb_config *config = cli_load_config(args, &err);
    struct mb_pack_order order = {
        .config = config,
        .log = &args->log,
        .module = args->operands.items[0],
        .args_text = cli_value(args, CLI_OPT_ARGS),
        .check_mode = cli_has(args, CLI_OPT_CHECK),
        .stub_arch = cli_value(args, CLI_OPT_STUB),
        .path = mb_streq(path, "-") ? "/dev/stdout" : path,
    };
    int status = !config || mb_pack_file(&order, &err) < 0 ? cli_fail_for_module(order.module, &err)
                                                           : CLI_EXIT_OK;
    mb_config_free(config);
    return status;
}

const struct cli_command cli_pack_command = {
    .name = "pack",
    .bit = CLI_PACK,
    .synopsis = "MODULE | DIR [-a ARGS] [--stub ARCH] -o FILE",
    .summary = "pack a module and its arguments into one executable file",
    .example = "modball pack stat -a path=/etc/hosts -o stat.modball",
    .min_operands = 1,
    .max_operands = 1,
    .main = pack_main,
};
