#include "cli/remote.h"

#include "base/file.h"
#include "cli/session.h"
#include "cli/terminal/output.h"
#include "strategy/playbook_executor.h"

struct fetch {
    const char *operand;
    struct mb_reader *reader;
    int status;
};

const char *cli_remote_path(const char *operand)
{
    const char *colon = strstr(operand, ":/");

    return colon && colon > operand && !memchr(operand, '/', (size_t)(colon - operand)) ? colon + 1
                                                                                        : NULL;
}

int cli_fleet_prepare_one(struct cli_fleet *fleet, const char *operand, struct mb_hosts *hosts,
                          struct mb_error *err)
{
    mb_auto_free char *name = strndup(operand, (size_t)(cli_remote_path(operand) - operand) - 1);

    if (!name)
        return mb_fail_memory(err);
    if (cli_fleet_select(fleet, name, hosts, err) < 0)
        return -1;
    if (hosts->count != 1)
        return mb_fail(err, MB_ERR_INPUT, "'%s' must name one host, and matches %zu%s", name,
                       hosts->count, hosts->count ? "" : "; name the inventory with -i");
    if (mb_inventory_read_vars(fleet->inventory, hosts, err) < 0)
        return -1;
    return cli_fleet_get_passwords(fleet, err) < 0 ? -1 : 1;
}

static void add_member(struct mb_buf *out, const json_t *value, const char *key)
{
    const json_t *bytes = json_object_get(value, key);

    mb_buf_add(out, json_string_value(bytes), json_string_length(bytes));
}

static void on_result(void *context, const struct mb_report *report)
{
    struct fetch *fetch = context;
    struct mb_reader *reader = fetch->reader;
    const struct mb_result *result = report->result;
    const char *message = mb_json_get_string(result->value, "msg");
    struct mb_error err;

    if (mb_is_failure(result->status)) {
        cli_fail("%s: %s", report->host, message ? message : "failed");
        fetch->status = result->status == MB_STATUS_FAILED ? CLI_EXIT_FAILED : CLI_EXIT_UNREACHABLE;
        return;
    }
    add_member(&reader->file, result->value, "file");
    add_member(&reader->environment, result->value, "environment");
    add_member(&reader->args_beside, result->value, "args");
    if (mb_buf_check(&reader->file, &err) < 0 || mb_reader_parse(reader, fetch->operand, &err) < 0)
        cli_fail("%s: %s", fetch->operand, err.message);
    else
        fetch->status = CLI_EXIT_OK;
}

static int fetch_payload(const struct cli_args *args, struct fetch *fetch)
{
    static const struct mb_play_events events = {.result = on_result};
    cli_auto_fleet struct cli_fleet fleet = {0};
    mb_auto_hosts struct mb_hosts hosts = {0};
    struct cli_session *session;
    enum mb_play_outcome outcome;
    struct mb_error err;
    json_auto_t *task_args =
        mb_json_pack(&err, "{so}", MB_KEPT_PATH, mb_json_string(cli_remote_path(fetch->operand)));

    if (!task_args || cli_fleet_load(&fleet, args, &err) < 0 ||
        cli_fleet_prepare_one(&fleet, fetch->operand, &hosts, &err) < 0 ||
        !(session = cli_session_open(&fleet, &err)))
        return cli_error(&err);

    struct mb_run_options options = cli_fleet_options(&fleet, cli_session_runtime(session));
    struct mb_adhoc task = {.hosts = &hosts,
                            .module = MB_FETCH_KEPT_ACTION,
                            .args = task_args,
                            .literal_args = true,
                            .dir = mb_json_get_string(options.run_vars, "playbook_dir")};
    options.callback_output = NULL; /* the result holds secrets, and is no task's */
    if (mb_adhoc_run(&options, &task, &events, fetch, &outcome, &err) < 0)
        fetch->status = cli_error(&err);
    return cli_session_close(session, fetch->status);
}

int cli_open_payload(const struct cli_args *args, struct mb_reader *reader)
{
    const char *operand = args->operands.items[0];
    struct mb_error err;

    if (cli_remote_path(operand) && !mb_is_file(operand))
        return fetch_payload(args, &(struct fetch){operand, reader, CLI_EXIT_USAGE});
    return mb_reader_open(reader, operand, &err) < 0 ? cli_error(&err) : CLI_EXIT_OK;
}
