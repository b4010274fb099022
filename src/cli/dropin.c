#include "cli/dropin.h"

#include "base/file.h"
#include "cli/commands/commands.h"
#include "cli/library.h"
#include "cli/terminal/output.h"
#include "module/installation.h"

#include <errno.h>
#include <unistd.h>

static const unsigned char version_py[] = {
#include "src/cli/version.py.inc"
};

const struct cli_command *cli_dropin_command(const char *name)
{
    if (mb_streq(name, "ansible"))
        return &cli_run_command;
    return mb_streq(name, "ansible-playbook") ? &cli_play_command : NULL;
}

int cli_error_status(const struct cli_args *args, const struct mb_error *err,
                     enum cli_ansible_exit kind)
{
    bool is_miswritten = err->code == MB_ERR_INPUT || err->code == MB_ERR_UNDEFINED;

    return is_miswritten ? cli_input_status(args, kind) : CLI_EXIT_USAGE;
}

int cli_refuse(const struct cli_args *args, const struct mb_error *err, enum cli_ansible_exit kind)
{
    cli_error(err);
    return cli_error_status(args, err, kind);
}

int cli_dropin_version(const struct cli_args *args)
{
    cli_auto_library struct cli_library library = {0};
    mb_auto_free char *self = mb_find_program(program_invocation_name);
    const struct mb_installation *ansible;
    struct mb_error err;

    if (cli_library_open(&library, args, &err) < 0)
        return cli_refuse(args, &err, CLI_ANSIBLE_BAD_OPTIONS);
    if (!(ansible = mb_finder_installation(library.finder, &err)))
        return cli_error(&err);

    const char *python = ansible->python ? ansible->python : "python3";
    execlp(python, python, "-c", version_py, ansible->root, self ? self : program_invocation_name,
           PACKAGE_VERSION, (char *)NULL);
    mb_fail_errno(&err, "cannot run %s, which Ansible needs", python);
    return cli_error(&err);
}
