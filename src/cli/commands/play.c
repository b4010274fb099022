#include "base/file.h"
#include "cli/commands/commands.h"
#include "cli/dropin.h"
#include "cli/fleet.h"
#include "cli/report/listing.h"
#include "cli/report/play_output.h"
#include "cli/terminal/console.h"
#include "template/templar.h"

#include <unistd.h>

static int apply_tags(const struct cli_args *args, enum cli_option option, struct mb_config *config,
                      enum mb_setting setting, struct mb_error *err)
{
    mb_auto_buf struct mb_buf tags = {0};

    if (!cli_has(args, option))
        return 0;
    mb_strv_join(&args->values[option], ",", &tags);
    if (mb_buf_check(&tags, err) < 0)
        return -1;
    return mb_config_prepend(config, setting, mb_buf_str(&tags), err);
}

struct play {
    struct cli_fleet *fleet;
    struct mb_playbook *playbook;
    struct mb_templar *templar;
};

/* Scripts that run an older ansible-playbook look for its "ERROR!". */
static void refuse(const struct play *play, const char *message)
{
    if (mb_templar_rules(play->templar) == MB_RULES_INSTALLED)
        cli_fail_as_ansible(message);
    else
        cli_fail("%s", message);
}

/* An error that ends the run is a fault of syntax only if it lies at a line of some file. */
static int status_of(const struct cli_args *args, const struct mb_error *err)
{
    return cli_error_status(
        args, err, cli_after_place(err->message) ? CLI_ANSIBLE_BAD_SYNTAX : CLI_ANSIBLE_ERROR);
}

static mb_waits int load(const struct play *play)
{
    const struct cli_args *args = play->fleet->args;
    const struct mb_strv *paths = &args->operands;
    mb_auto_strv struct mb_strv refusals = {0};
    bool all_readable = true;
    struct mb_error err;

    for (size_t i = 0; i < paths->count; i++) {
        if (mb_playbook_load(play->playbook, paths->items[i], &refusals, &err) < 0)
            return cli_error(&err);
        all_readable &= access(paths->items[i], R_OK) == 0 && !mb_is_dir(paths->items[i]);
    }
    for (size_t i = 0; i < refusals.count; i++)
        refuse(play, refusals.items[i]);
    if (!refusals.count)
        return CLI_EXIT_OK;
    if (!all_readable || mb_playbook_lacks_file(play->playbook))
        return CLI_EXIT_USAGE;
    return cli_input_status(args, CLI_ANSIBLE_BAD_SYNTAX);
}

/* Returns the exit status, or -1. */
static mb_waits int perform(void *arg, struct mb_error *err)
{
    struct mb_playbook *playbook = ((struct play *)arg)->playbook;
    struct cli_fleet *fleet = ((struct play *)arg)->fleet;
    const struct cli_args *args = fleet->args;
    enum mb_play_outcome outcome;
    int status = load(arg);

    if (status != CLI_EXIT_OK)
        return status;
    if (cli_has(args, CLI_OPT_SYNTAX_CHECK)) {
        for (size_t i = 0; i < args->operands.count && !cli_has(args, CLI_OPT_JSON); i++)
            cli_print(CLI_PLAIN, "%splaybook: %s\n", args->as_ansible ? "\n" : "",
                      args->operands.items[i]);
        return CLI_EXIT_OK;
    }
    if (cli_wants_listing(args))
        return cli_list_playbook(args, playbook, err) < 0 ? -1 : CLI_EXIT_OK;
    if (cli_fleet_get_passwords(fleet, err) < 0)
        return -1;
    if (mb_playbook_run(playbook, &outcome, err) < 0)
        return mb_playbook_show_error(playbook, err) ? status_of(args, err) : -1;
    return cli_exit_status(outcome);
}

static int play_in_session(struct cli_fleet *fleet, struct cli_session *session)
{
    const struct cli_args *args = fleet->args;
    struct mb_runtime *runtime = cli_session_runtime(session);
    struct cli_play_output output = {.args = args,
                                     .config = fleet->config,
                                     .session = session,
                                     .verbosity = fleet->log.verbosity};
    const struct mb_play_events *events =
        cli_has(args, CLI_OPT_JSON) ? &cli_play_json_events : &cli_play_text_events;
    struct mb_run_options options = cli_fleet_options(fleet, runtime);
    struct mb_error err;

    if (cli_number(args, CLI_OPT_SLOWEST, "tasks", &output.slowest.wanted, &err) < 0)
        return cli_refuse(args, &err, CLI_ANSIBLE_BAD_FLAGS);
    options.syntax_check = cli_has(args, CLI_OPT_SYNTAX_CHECK);
    options.step = cli_has(args, CLI_OPT_STEP);
    options.start_at = cli_value(args, CLI_OPT_START_AT_TASK);

    struct play play = {fleet, mb_playbook_new(&options, events, &output, &err), options.templar};
    int status =
        play.playbook ? mb_scheduler_run(mb_runtime_scheduler(runtime), perform, &play, &err) : -1;

    cli_report_slowest(&output);
    cli_slowest_free(&output.slowest);
    mb_playbook_free(play.playbook);
    mb_buf_free(&output.heading);
    if (status >= 0)
        return status;
    refuse(&play, err.message);
    return status_of(args, &err);
}

static int play_main(const struct cli_args *args)
{
    cli_auto_fleet struct cli_fleet fleet = {0};
    mb_auto_hosts struct mb_hosts within_limit = {0};
    struct cli_session *session;
    struct mb_error err;

    if (cli_has(args, CLI_OPT_DEBUG_FAILED) && !cli_console_available())
        return cli_fail(
            "--debug-failed needs a terminal; --keep-failed keeps what fails for later");
    if (cli_fleet_load(&fleet, args, &err) < 0 ||
        cli_fleet_select(&fleet, "all", &within_limit, &err) < 0 ||
        apply_tags(args, CLI_OPT_TAGS, fleet.config, MB_CFG_TAGS, &err) < 0 ||
        apply_tags(args, CLI_OPT_SKIP_TAGS, fleet.config, MB_CFG_SKIP_TAGS, &err) < 0 ||
        !(session = cli_session_open(&fleet, &err)))
        return cli_fleet_fail(&fleet, &err);
    return cli_session_close(session, play_in_session(&fleet, session));
}

const struct cli_command cli_play_command = {
    .name = "play",
    .bit = CLI_PLAY,
    .synopsis = "PLAYBOOK... [FLAGS]",
    .summary = "run playbooks",
    .example = "modball play -i hosts.ini site.yml -l web -D",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .main = play_main,
};
