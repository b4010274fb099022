/* The controller's side of payloads/shell/raw.sh. */
#include "host/link_internal.h"

#include "host/script.h"

#include <stdio.h>

#define MARKER_SIZE (MB_TOKEN_SIZE + 16)
#define MAX_CUT_LINE (4 * MB_KIB)
#define WATCHDOG_SECONDS 5 /* for TERM, KILL and a second after each */

/* Finds a whole marker line in what has arrived, searching no further back than `fresh` bytes. */
static char *find_marker(const struct mb_link *link, const struct mb_buf *output, const char *word,
                         size_t fresh, char **after)
{
    char marker[MARKER_SIZE];
    int len = snprintf(marker, sizeof marker, "\n%s %s", mb_shell_mark(link->shell), word);
    size_t from = output->len > fresh + 2 * MARKER_SIZE ? output->len - fresh - 2 * MARKER_SIZE : 0;
    char *found =
        output->len ? memmem(output->data + from, output->len - from, marker, (size_t)len) : NULL;

    if (!found || !strchr(found + len, '\n'))
        return NULL;
    *after = found + len;
    return found;
}

/* On stderr the first marker is still there, after any noise from the login. */
static void drop_login_noise(struct mb_link *link, size_t fresh)
{
    struct mb_request *request = link->request;
    struct mb_buf *output = &request->outcome.err;
    char *after;

    if (request->raw[1].begun || !find_marker(link, output, "begin", fresh, &after))
        return;
    mb_buf_drop_front(output, (size_t)(after - output->data) + 1);
    request->printed[1] = output->len;
    request->raw[1].begun = true;
}

/* An unfinished line waits, since it may be the start of the last marker. */
static void show(struct mb_request *request, bool is_stderr, size_t fresh)
{
    const struct mb_buf *output = is_stderr ? &request->outcome.err : &request->outcome.out;
    struct mb_raw_stream *stream = &request->raw[is_stderr];
    size_t from = stream->shown, to = output->len;

    if (!stream->complete) {
        size_t old = to > fresh ? to - fresh : 0;
        const char *newline = memrchr(mb_buf_str(output) + old, '\n', to - old);
        to = newline ? (size_t)(newline - output->data) + 1 : from;
    }
    if (to <= from)
        return;
    stream->shown = to;
    request->job.events->output(request->job.owner, is_stderr, output->data + from, to - from);
}

/* `listing` is the host's word: "PID NAME/" for each process. NULL when out of memory. */
static json_t *report_survivors(const char *listing)
{
    json_auto_t *survivors = json_array();
    char name[64];

    for (const char *end; (end = strpbrk(listing, "/\n")) && *end == '/'; listing = end + 1) {
        char *rest;
        json_int_t pid = strtoll(listing, &rest, 10);
        rest += strspn(rest, " ");
        snprintf(name, sizeof name, "%.*s", (int)(end - rest), rest);
        if (json_array_append_new(
                survivors, json_pack("{s:I, s:o}", "pid", pid, "name", mb_json_string(name))) < 0)
            return NULL;
    }
    return json_pack("{s:O}", "survivors", survivors);
}

/* Of what comes once the command is being ended, only the watchdog's last line matters. */
static void await_watchdog(struct mb_link *link, const char *data, size_t len)
{
    struct mb_buf *heard = &link->input;
    char *listing;

    mb_buf_add(heard, data, len);
    if (find_marker(link, heard, "cut ", heard->len, &listing))
        link->request->report = report_survivors(listing);
    if (link->request->report || find_marker(link, heard, "end ", heard->len, &listing))
        mb_link_close(link);
    else if (heard->len > MAX_CUT_LINE)
        mb_buf_drop_front(heard, heard->len - MAX_CUT_LINE);
}

void mb_raw_cut_short(struct mb_link *link)
{
    mb_auto_buf struct mb_buf line = {0};

    if (link->request->cut || !link->request->raw[0].begun) {
        mb_link_close(link);
        return;
    }
    link->request->cut = true;
    mb_link_set_deadline(link, WATCHDOG_SECONDS);
    mb_buf_printf(&line, "%s\n", mb_shell_mark(link->shell));
    mb_link_send(link, &line);
}

static void on_data(void *owner, bool is_stderr, const char *data, size_t len)
{
    struct mb_link *link = owner;
    struct mb_request *request = link->request;
    struct mb_buf *output = is_stderr ? &request->outcome.err : &request->outcome.out;
    struct mb_raw_stream *stream = &request->raw[is_stderr];
    char *end, *status;

    if (request->cut && !is_stderr) {
        await_watchdog(link, data, len);
        return;
    }
    if (request->cut || stream->complete)
        return;
    if (!mb_reply_collect(request, is_stderr, data, len)) {
        mb_link_close(link);
        return;
    }
    if (is_stderr)
        drop_login_noise(link, len);
    if ((end = find_marker(link, output, "end ", len, &status))) {
        request->outcome.rc = (int)(strtol(status, NULL, 10) & 0xff);
        stream->complete = true;
        mb_buf_truncate(output, (size_t)(end - output->data));
    }
    if (request->raw[0].complete &&
        (request->raw[1].complete || mb_shell_on_terminal(link->shell))) {
        mb_link_trace(link, "EXIT %d (%.1f ms)", request->outcome.rc,
                      mb_now_ms() - request->started_ms);
        mb_link_close(link);
    }
    if (request->job.live && stream->begun)
        show(request, is_stderr, len);
}

static void on_started(void *owner)
{
    struct mb_link *link = owner;
    struct mb_request *request = link->request;

    mb_link_trace(link, "EXEC a raw command (%zu bytes)", strlen(request->job.command));
    request->outcome.runner = "shell";
    request->under_way = true;
    request->started_ms = mb_now_ms();
    if (request->job.timeout)
        mb_link_set_deadline(link, request->job.timeout);
}

static void on_line(void *owner, const char *word, const char *rest)
{
    struct mb_link *link = owner;

    (void)rest;
    if (mb_streq(word, "begin")) {
        link->request->raw[0].begun = true;
        mb_shell_hand_over(link->shell);
    }
}

static void on_ended(void *owner, int status, const struct mb_error *failure)
{
    struct mb_link *link = owner;
    const char *said = link->request->raw[0].begun ? "" : mb_shell_noise(link->shell);

    if (link->request->raw[0].complete)
        mb_link_close(link);
    else if (failure)
        mb_link_abort(link, failure);
    else
        mb_link_fail(link, MB_ERR_HOST, "the host's shell ended with status %d%s%s", status,
                     *said ? ": " : "", said);
}

static const struct mb_shell_events raw_events = {
    .started = on_started,
    .line = on_line,
    .data = on_data,
    .ended = on_ended,
};

int mb_raw_start(struct mb_link *link, struct mb_error *err)
{
    struct mb_buf script = {0};
    int status = mb_script_raw(&script, &link->request->job, err);

    if (status == 0)
        status = mb_link_open_shell(link, &raw_events, script.data, err);
    mb_buf_wipe(&script);
    return status;
}
