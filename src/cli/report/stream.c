#include "cli/report/stream.h"

#include "cli/terminal/output.h"

/* A line that grows past this is shown in pieces. */
#define MAX_PARTIAL (16 * MB_KIB)

int cli_stream_open(struct cli_stream *stream, bool as_json, struct mb_error *err)
{
    *stream = (struct cli_stream){as_json, {json_object(), json_object()}};
    return stream->partial[0] && stream->partial[1] ? 0 : mb_fail_memory(err);
}

void cli_stream_close(struct cli_stream *stream)
{
    json_decref(stream->partial[0]);
    json_decref(stream->partial[1]);
}

static void show_line(const struct cli_stream *stream, const char *host, bool is_stderr,
                      const char *text, size_t len)
{
    mb_auto_buf struct mb_buf line = {0};

    if (stream->as_json) {
        cli_print_event(json_pack("{s:s, s:o, s:s, s:o}", "event", "output", "host",
                                  mb_json_string(host), "stream", is_stderr ? "stderr" : "stdout",
                                  "data", mb_json_bytes(text, len)));
        return;
    }
    mb_buf_printf(&line, "%s | ", host);
    mb_buf_add(&line, text, len - (text[len - 1] == '\n'));
    mb_buf_add_char(&line, '\n');
    cli_print_aside(false, line.data, line.len);
}

void cli_stream_add(struct cli_stream *stream, const char *host, bool is_stderr, const char *data,
                    size_t len)
{
    json_t *partial = stream->partial[is_stderr];
    const json_t *before = json_object_get(partial, host);
    mb_auto_buf struct mb_buf text = {0};
    size_t at = 0;

    mb_buf_add(&text, json_string_value(before), json_string_length(before));
    mb_buf_add(&text, data, len);
    while (at < text.len) {
        const char *newline = memchr(text.data + at, '\n', text.len - at);
        size_t size = newline ? (size_t)(newline - text.data) + 1 - at : text.len - at;
        if (!newline && size < MAX_PARTIAL)
            break;
        show_line(stream, host, is_stderr, text.data + at, size);
        at += size;
    }
    if (at < text.len)
        mb_json_set(partial, host, mb_json_bytes(text.data + at, text.len - at));
    else
        json_object_del(partial, host);
}

void cli_stream_flush(struct cli_stream *stream, const char *host)
{
    for (size_t i = 0; i < MB_COUNT(stream->partial); i++) {
        const json_t *rest = json_object_get(stream->partial[i], host);
        if (rest)
            show_line(stream, host, i == 1, json_string_value(rest), json_string_length(rest));
        json_object_del(stream->partial[i], host);
    }
}
