#include "cli/terminal/console.h"

#include "base/file.h"
#include "cli/report/result.h"
#include "cli/terminal/answer.h"
#include "format/explode.h"
#include "payload/reader.h"

#include <fcntl.h>
#include <unistd.h>

static void on_write(void *context, const char *text, size_t len)
{
    (void)context;
    cli_set_status_line("");
    cli_print_debugger(text, len);
}

static void on_show(void *context, const char *host, const json_t *value, bool no_log)
{
    json_auto_t *visible = cli_visible_value(value, no_log, false);
    mb_auto_buf struct mb_buf text = {0};

    mb_buf_printf(&text, "%s | %s => ", host, mb_status_name(mb_status_of(value)));
    cli_add_value(&text, visible);
    mb_buf_add_char(&text, '\n');
    on_write(context, mb_buf_str(&text), text.len);
}

/* With -o, the first payload is also exploded here, to be edited. */
static int on_starting(void *context, const struct mb_reader *payload, struct mb_error *err)
{
    struct cli_console *console = context;
    const char *dir = cli_value(console->args, CLI_OPT_OUTPUT);
    bool force = cli_has(console->args, CLI_OPT_FORCE);

    if (!dir || console->exploded)
        return 0;
    if (mb_explode(&payload->zip, &payload->environment, dir, force, err) < 0)
        return mb_fail_within(err, "cannot explode the payload");
    console->exploded = true;
    return 0;
}

bool cli_console_available(void)
{
    mb_auto_fd int terminal = open(CLI_TERMINAL, O_RDWR | O_CLOEXEC);

    return terminal >= 0 && isatty(STDERR_FILENO);
}

const struct mb_console *cli_console_init(struct cli_console *console, const struct cli_args *args)
{
    *console = (struct cli_console){.hooks = {on_write, on_show, on_starting, console}, args};
    return cli_console_available() ? &console->hooks : NULL;
}
