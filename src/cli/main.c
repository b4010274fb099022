#include "base/file.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/dropin.h"
#include "cli/settings.h"
#include "cli/terminal/output.h"

#include <signal.h>

static const struct cli_command *const commands[] = {
    &cli_run_command,     &cli_play_command, &cli_debug_command,   &cli_kept_command,
    &cli_clean_command,   &cli_pack_command, &cli_inspect_command, &cli_explode_command,
    &cli_execute_command, &cli_diff_command, &cli_modules_command, NULL,
};

static int print_overview(void)
{
    cli_print(CLI_PLAIN, "usage: modball COMMAND [FLAGS]\n\n"
                         "Packs Ansible modules into self-extracting zips, and runs them on hosts."
                         "\n\ncommands:\n");
    for (const struct cli_command *const *command = commands; *command; command++)
        cli_print(CLI_PLAIN, "  %-8s %s\n", (*command)->name, (*command)->summary);
    cli_print(CLI_PLAIN, "\n'modball COMMAND --help' gives a command's flags and an example.\n"
                         "'modball --version' gives the version.\n");
    return CLI_EXIT_OK;
}

static int print_version(void)
{
    cli_print(CLI_PLAIN, "modball %s\n", PACKAGE_VERSION);
    return CLI_EXIT_OK;
}

static int run_command(const struct cli_command *command, int argc, char **argv)
{
    struct cli_args args;
    struct mb_error err;
    int status = CLI_EXIT_OK;

    if (cli_args_parse(command, argc, argv, &args, &err) < 0) {
        cli_fail("%s\n'%s --help' lists the flags.", err.message, args.invocation);
        status = cli_input_status(&args, CLI_ANSIBLE_BAD_FLAGS);
    } else if (cli_has(&args, CLI_OPT_HELP)) {
        cli_print_help(command, &args);
    } else if (cli_has(&args, CLI_OPT_VERSION)) {
        status = args.as_ansible ? cli_dropin_version(&args) : print_version();
    } else if (cli_check_flags(&args, &err) < 0) {
        status = cli_refuse(&args, &err, CLI_ANSIBLE_BAD_FLAGS);
    } else {
        status = command->main(&args);
    }
    cli_args_free(&args);
    return status;
}

static int dispatch(int argc, char **argv)
{
    const struct cli_command *dropin = argc ? cli_dropin_command(mb_basename(argv[0])) : NULL;

    if (dropin)
        return run_command(dropin, argc, argv);
    if (argc < 2)
        return cli_fail("no command given; 'modball --help' lists them");
    if (argc == 3 && mb_streq(argv[1], "help") && !mb_after(argv[2], "-"))
        return dispatch(argc, (char *[]){argv[0], argv[2], "--help", NULL});
    if (mb_one_of(argv[1], (const char *const[]){"--help", "-h", "help", NULL}))
        return print_overview();
    if (mb_streq(argv[1], "--version"))
        return print_version();

    struct mb_suggestion suggestion = {.typed = argv[1]};
    for (const struct cli_command *const *command = commands; *command; command++) {
        if (mb_streq(argv[1], (*command)->name))
            return run_command(*command, argc - 1, argv + 1);
        mb_suggest(&suggestion, (*command)->name);
    }
    if (cli_looks_like_playbook(argv[1]))
        return cli_fail("a command comes first, as in 'modball play %s'", argv[1]);
    if (suggestion.best[0])
        return cli_fail("unknown command '%s'; did you mean '%s'?", argv[1], suggestion.best);
    return cli_fail("unknown command '%s'; 'modball --help' lists them", argv[1]);
}

int main(int argc, char **argv)
{
    /* If our parent left it ignored, the kernel would discard our children's exit statuses. */
    signal(SIGCHLD, SIG_DFL);
    if (mb_fill_standard_descriptors() < 0)
        return CLI_EXIT_USAGE;
    return cli_output_finish(dispatch(argc, argv));
}
