#include "host/shell.h"

#include "base/text.h"
#include "host/become.h"
#include "host/script.h"
#include "host/target.h"

#define START_SHELL_ON_TERMINAL "exec /bin/sh -c '" MB_START_SHELL_QUIETLY "'"
#define TERMINAL_SETUP "stty raw -echo; exec 2>&1; "

#define MAX_LINE (16 * MB_KIB)
#define MAX_NOISE MB_MIB
#define NOISE_KEPT ((size_t)600)

enum phase {
    PREPARING, /* the login user's shell is getting ready for become */
    BECOMING,  /* sudo or its like is running */
    TALKING,   /* the script is running */
    HANDED_OVER,
    CLOSED,
};

struct mb_shell {
    struct mb_shell_setup setup;
    struct mb_stream *stream;
    uv_timer_t deadline; /* for become; closing it frees the shell */
    enum phase phase;
    char mark[MB_TOKEN_SIZE];
    bool terminal, password_sent;
    struct mb_buf script; /* wrapped, until it is sent */
    struct mb_buf become; /* the command that starts the other user's shell */
    struct mb_buf line;   /* of stdout, not yet complete */
    struct mb_buf noise;
    size_t noise_total;
    char *refusal; /* what become said when it was tried without a terminal */
};

static const struct mb_stream_events stream_events;

static const struct mb_become *become_of(const struct mb_shell *shell)
{
    return &shell->setup.target->become;
}

static void end(struct mb_shell *shell, int status, const struct mb_error *failure)
{
    uv_timer_stop(&shell->deadline);
    shell->phase = CLOSED;
    shell->setup.events->ended(shell->setup.owner, status, failure);
}

static void fail_become(struct mb_shell *shell, const char *cause)
{
    const struct mb_become *become = become_of(shell);
    const char *said = mb_shell_noise(shell);
    struct mb_error err;

    mb_fail(&err, MB_ERR_HOST, "cannot become %s with %s: %s%s%s", mb_become_user(become),
            mb_become_name(become), cause, *cause && *said ? "; it said: " : "", said);
    end(shell, -1, &err);
}

static void on_become_overdue(uv_timer_t *timer)
{
    struct mb_shell *shell = timer->data;
    mb_auto_free char *cause = mb_format("no answer within %u s (raise become_timeout to wait)",
                                         mb_become_timeout(become_of(shell)));

    fail_become(shell, cause ? cause : "no answer");
}

static void send_text(struct mb_shell *shell, const char *text)
{
    mb_stream_write(shell->stream, text, strlen(text));
}

static void send_script(struct mb_shell *shell)
{
    if (mb_become_skips_to_mark(become_of(shell))) {
        send_text(shell, shell->mark);
        send_text(shell, "\n");
    }
    if (shell->terminal)
        send_text(shell, "exec 2>&1\n");
    mb_stream_write(shell->stream, shell->script.data, shell->script.len);
    mb_buf_wipe(&shell->script);
    shell->phase = TALKING;
}

static int open_stream(struct mb_shell *shell, struct mb_error *err)
{
    const struct mb_target *target = shell->setup.target;
    bool becomes = target->become.method != MB_BECOME_NONE;
    mb_auto_buf struct mb_buf command = {0};

    mb_buf_truncate(&shell->become, 0);
    if (becomes && mb_become_line(&shell->become, target, shell->mark, shell->terminal, err) < 0)
        return -1;
    if (target->shell && !becomes && !shell->setup.raw)
        mb_target_add_command(&command, target->shell, MB_START_SHELL);
    else
        mb_buf_add_str(&command, shell->terminal ? START_SHELL_ON_TERMINAL : MB_START_SHELL);
    if (mb_buf_check(&command, err) < 0)
        return -1;
    shell->stream = mb_stream_open(shell->setup.connection, command.data, shell->terminal,
                                   &stream_events, shell, err);
    if (!shell->stream)
        return -1;
    mb_stream_keep_alive(shell->stream, shell->setup.keep_alive);
    shell->phase = PREPARING;
    if (!becomes) {
        send_script(shell);
    } else if (!shell->terminal) {
        send_text(shell, shell->become.data);
    } else {
        /* Nothing long or secret may pass until the terminal is raw. */
        send_text(shell, TERMINAL_SETUP "echo; echo ");
        send_text(shell, shell->mark);
        send_text(shell, " terminal\n");
    }
    return 0;
}

static void on_started(void *owner)
{
    struct mb_shell *shell = owner;
    const struct mb_become *become = become_of(shell);

    if (shell->phase == TALKING) {
        shell->setup.events->started(shell->setup.owner);
    } else if (shell->phase == PREPARING) {
        mb_log(shell->setup.log, MB_LOG_TRACE, shell->setup.target->endpoint.name,
               "BECOME %s with %s%s", mb_become_user(become), mb_become_name(become),
               shell->terminal ? ", on a terminal" : "");
        uv_timer_start(&shell->deadline, on_become_overdue, mb_become_timeout(become) * 1000ULL, 0);
    }
}

static void add_noise(struct mb_shell *shell, const char *data, size_t len)
{
    for (size_t i = 0; i < len; i++)
        mb_buf_add_char(&shell->noise, (char)(data[i] ? data[i] : '?'));
    if (shell->noise.len > MAX_LINE)
        mb_buf_drop_front(&shell->noise, shell->noise.len - NOISE_KEPT);
}

/* The password is sent once: a second prompt means that it was wrong. */
static void answer_prompt(struct mb_shell *shell)
{
    const struct mb_become *become = become_of(shell);

    if (!mb_become_is_asking(become, shell->mark, mb_buf_str(&shell->noise)) &&
        !mb_become_is_asking(become, shell->mark, mb_buf_str(&shell->line)))
        return;
    mb_buf_truncate(&shell->noise, 0);
    mb_buf_truncate(&shell->line, 0);
    if (!become->password || shell->password_sent) {
        fail_become(shell, mb_become_why_asking(become));
    } else {
        shell->password_sent = true;
        mb_stream_write(shell->stream, become->password, strcspn(become->password, "\n"));
        send_text(shell, "\n");
    }
}

static void on_marker(struct mb_shell *shell, char *text)
{
    char *rest = text + strcspn(text, " ");

    if (*rest)
        *rest++ = '\0';
    if (shell->phase == TALKING) {
        shell->setup.events->line(shell->setup.owner, text, rest);
    } else if (mb_streq(text, "terminal")) {
        send_text(shell, shell->become.data);
    } else if (mb_streq(text, "becoming")) {
        shell->phase = BECOMING;
        /* What is on stderr may already be the method's; on a terminal it is all our own echo. */
        if (shell->terminal)
            mb_shell_forget_noise(shell);
    } else if (mb_streq(text, "became")) {
        uv_timer_stop(&shell->deadline);
        mb_shell_forget_noise(shell);
        send_script(shell);
        shell->setup.events->started(shell->setup.owner);
    }
}

static void on_line(struct mb_shell *shell)
{
    mb_auto_buf struct mb_buf line = shell->line;
    const char *after_mark = mb_after(mb_buf_str(&line), shell->mark);

    shell->line = (struct mb_buf){0};
    if (after_mark && *after_mark == ' ')
        on_marker(shell, mb_trim(line.data + strlen(shell->mark)));
    else if (line.len > 1)
        add_noise(shell, line.data, line.len);
}

/* Returns how much it took: an event may hand the rest over, or close the shell. */
static size_t read_lines(struct mb_shell *shell, const char *data, size_t len)
{
    size_t at = 0;

    while (at < len && shell->phase < HANDED_OVER) {
        const char *newline = memchr(data + at, '\n', len - at);
        size_t size = newline ? (size_t)(newline - (data + at)) + 1 : len - at;
        mb_buf_add(&shell->line, data + at, size);
        at += size;
        if (newline || shell->line.len > MAX_LINE)
            on_line(shell);
    }
    return at;
}

static void on_output(void *owner, bool is_stderr, const char *data, size_t len)
{
    struct mb_shell *shell = owner;
    size_t taken = is_stderr ? 0 : read_lines(shell, data, len);
    struct mb_error err;

    if (is_stderr)
        add_noise(shell, data + (len > MAX_LINE ? len - MAX_LINE : 0),
                  len > MAX_LINE ? MAX_LINE : len);
    if (shell->phase == CLOSED)
        return;
    if (shell->phase == HANDED_OVER || (is_stderr && shell->phase == TALKING)) {
        if (taken < len)
            shell->setup.events->data(shell->setup.owner, is_stderr, data + taken, len - taken);
    } else if ((shell->noise_total += len) > MAX_NOISE) {
        mb_fail(&err, MB_ERR_HOST, "the host printed over %s before a runner started: %s",
                mb_size_text(MAX_NOISE), mb_shell_noise(shell));
        end(shell, -1, &err);
    } else if (shell->phase == BECOMING) {
        answer_prompt(shell);
    }
}

static void on_drained(void *owner)
{
    struct mb_shell *shell = owner;

    if ((shell->phase == TALKING || shell->phase == HANDED_OVER) && shell->setup.events->drained)
        shell->setup.events->drained(shell->setup.owner);
}

static void retry_on_terminal(struct mb_shell *shell)
{
    struct mb_error err;

    mb_stream_close(mb_take(&shell->stream));
    uv_timer_stop(&shell->deadline);
    shell->refusal = strdup(mb_shell_noise(shell));
    mb_shell_forget_noise(shell);
    shell->terminal = true;
    if (open_stream(shell, &err) < 0)
        end(shell, -1, &err);
}

static void on_become_ended(struct mb_shell *shell, int status)
{
    const char *said = mb_shell_noise(shell);

    if (!shell->terminal && !shell->password_sent && mb_become_may_miss_terminal(said, status))
        retry_on_terminal(shell);
    else
        fail_become(shell, mb_become_why_ended(become_of(shell), said, shell->password_sent));
}

/* The host gives no terminal, so the first answer stands. */
static void repeat_refusal(struct mb_shell *shell)
{
    mb_shell_forget_noise(shell);
    mb_buf_add_str(&shell->noise, shell->refusal);
    fail_become(shell, mb_become_why_ended(become_of(shell), shell->refusal, false));
}

static void on_ended(void *owner, int status, const struct mb_error *failure)
{
    struct mb_shell *shell = owner;

    if (shell->phase == CLOSED)
        return;
    add_noise(shell, shell->line.data, shell->line.len);
    mb_buf_truncate(&shell->line, 0);
    if (!failure && shell->phase == BECOMING)
        on_become_ended(shell, status);
    else if (shell->refusal && shell->phase == PREPARING)
        repeat_refusal(shell);
    else
        end(shell, status, failure);
}

static const struct mb_stream_events stream_events = {
    .started = on_started,
    .output = on_output,
    .drained = on_drained,
    .ended = on_ended,
};

struct mb_shell *mb_shell_open(const struct mb_shell_setup *setup, const char *script,
                               struct mb_error *err)
{
    struct mb_shell *shell = calloc(1, sizeof *shell);

    if (!shell) {
        mb_fail_memory(err);
        return NULL;
    }
    shell->setup = *setup;
    shell->terminal = mb_become_needs_terminal(become_of(shell));
    uv_timer_init(setup->loop, &shell->deadline);
    shell->deadline.data = shell;
    if (mb_random_token(shell->mark, err) == 0) {
        mb_script_wrap(&shell->script, shell->mark, script);
        if (mb_buf_check(&shell->script, err) == 0 && open_stream(shell, err) == 0)
            return shell;
    }
    mb_shell_close(shell);
    return NULL;
}

void mb_shell_write(struct mb_shell *shell, const void *data, size_t len)
{
    mb_stream_write(shell->stream, data, len);
}

size_t mb_shell_backlog(const struct mb_shell *shell)
{
    return mb_stream_backlog(shell->stream);
}

void mb_shell_hand_over(struct mb_shell *shell)
{
    shell->phase = HANDED_OVER;
}

const char *mb_shell_mark(const struct mb_shell *shell)
{
    return shell->mark;
}

bool mb_shell_on_terminal(const struct mb_shell *shell)
{
    return shell->terminal;
}

const char *mb_shell_noise(struct mb_shell *shell)
{
    struct mb_buf *noise = &shell->noise;
    size_t len = 0;

    if (noise->len > NOISE_KEPT)
        mb_buf_drop_front(noise, noise->len - NOISE_KEPT);
    for (size_t at = 0; at < noise->len; at++) {
        bool blank = strchr(" \t\r\n", noise->data[at]) != NULL;
        if (!blank || (len && noise->data[len - 1] != ' '))
            noise->data[len++] = (char)(blank ? ' ' : noise->data[at]);
    }
    mb_buf_truncate(noise, len - (len && noise->data[len - 1] == ' '));
    return mb_buf_str(noise);
}

void mb_shell_forget_noise(struct mb_shell *shell)
{
    mb_buf_free(&shell->noise);
}

static void free_shell(uv_handle_t *deadline)
{
    struct mb_shell *shell = deadline->data;

    mb_buf_wipe(&shell->script);
    mb_buf_free(&shell->become);
    mb_buf_free(&shell->line);
    mb_buf_free(&shell->noise);
    free(shell->refusal);
    free(shell);
}

void mb_shell_close(struct mb_shell *shell)
{
    if (!shell)
        return;
    if (shell->stream)
        mb_stream_close(mb_take(&shell->stream));
    shell->phase = CLOSED;
    uv_close((uv_handle_t *)&shell->deadline, free_shell);
}
