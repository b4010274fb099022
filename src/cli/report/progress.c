#include "cli/report/progress.h"

#include "base/text.h"
#include "cli/terminal/output.h"

#define TICK_MS 250

/* What " and 99999 more" takes. */
#define ROOM_FOR_REST 15

static void add_time_since(struct mb_buf *line, double then_ms)
{
    unsigned seconds = (unsigned)((mb_now_ms() - then_ms) / 1000);

    if (seconds >= 3600)
        mb_buf_printf(line, "%u:%02u:%02u", seconds / 3600, seconds / 60 % 60, seconds % 60);
    else
        mb_buf_printf(line, "%u:%02u", seconds / 60, seconds % 60);
}

static void add_counts(struct mb_buf *line, const struct cli_progress *progress)
{
    if (progress->total < 2)
        return;
    mb_buf_printf(line, "%zu/%zu done", progress->done, progress->total);
    if (progress->failed)
        mb_buf_printf(line, ", %zu failed", progress->failed);
    if (progress->unreachable)
        mb_buf_printf(line, ", %zu unreachable", progress->unreachable);
    mb_buf_add_str(line, "; ");
}

/* Names as many as fit, and counts the rest. */
static void add_hosts(struct mb_buf *line, json_t *running, size_t width)
{
    size_t count = json_object_size(running), named = 0;
    const char *host;
    json_t *unused;

    json_object_foreach(running, host, unused) {
        size_t before = line->len;

        mb_buf_add_str(line, named ? ", " : "");
        mb_add_printable(line, host, strcspn(host, "\t\n"));
        if (line->len + (named + 1 < count ? ROOM_FOR_REST : 0) > width) {
            mb_buf_truncate(line, before);
            break;
        }
        named++;
    }
    if (named == 0)
        mb_buf_printf(line, "%zu host%s", count, count == 1 ? "" : "s");
    else if (named < count)
        mb_buf_printf(line, " and %zu more", count - named);
}

static void show(const struct cli_progress *progress)
{
    const json_t *earliest = json_object_iter_value(json_object_iter(progress->running));
    size_t width = earliest ? cli_status_width() : 0;
    mb_auto_buf struct mb_buf line = {0};

    if (width) {
        mb_buf_add_char(&line, '[');
        add_time_since(&line, progress->began_ms);
        mb_buf_add_str(&line, "] ");
        add_counts(&line, progress);
        mb_buf_add_str(&line, "waiting ");
        add_time_since(&line, json_real_value(earliest));
        mb_buf_add_str(&line, " for ");
        add_hosts(&line, progress->running, width);
    }
    if (line.len > width)
        mb_buf_truncate(&line, width);
    cli_set_status_line(mb_buf_str(&line));
}

static void on_tick(uv_timer_t *clock)
{
    show(clock->data);
}

void cli_progress_open(struct cli_progress *progress, uv_loop_t *loop)
{
    *progress = (struct cli_progress){.began_ms = mb_now_ms()};
    uv_timer_init(loop, &progress->clock);
    progress->clock.data = progress;
    uv_unref((uv_handle_t *)&progress->clock);
    if (!cli_status_width())
        return;
    progress->running = json_object(); /* without it, there is only no line */
    uv_timer_start(&progress->clock, on_tick, TICK_MS, TICK_MS);
}

void cli_progress_close(struct cli_progress *progress)
{
    uv_close((uv_handle_t *)&progress->clock, NULL);
    json_decref(mb_take(&progress->running));
    cli_set_status_line("");
}

void cli_progress_expect(struct cli_progress *progress, size_t hosts)
{
    progress->total = hosts;
    progress->done = progress->failed = progress->unreachable = 0;
}

void cli_progress_start(struct cli_progress *progress, const char *host)
{
    if (progress->running && mb_json_set(progress->running, host, json_real(mb_now_ms())) == 0)
        show(progress);
}

void cli_progress_finish(struct cli_progress *progress, const char *host, enum mb_status status)
{
    json_object_del(progress->running, host);
    progress->done++;
    progress->failed += status == MB_STATUS_FAILED;
    progress->unreachable += status == MB_STATUS_UNREACHABLE;
    show(progress);
}
