/* The Jinja helper as a process: starting it, ending it, and lines to and from it. */
#include "template/internal.h"

#include "base/limits.h"
#include "base/process.h"
#include "data/json_internal.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define READ_SIZE (64 * MB_KIB)

/* How long a read waits before it looks for an interrupt again. */
static const struct timeval patience = {.tv_usec = 200000};

static const unsigned char boot_py[] = {
#include "src/plugin/python/boot.py.inc"
};
static const unsigned char values_py[] = {
#include "src/plugin/python/mb_values.py.inc"
};
static const unsigned char channel_py[] = {
#include "src/plugin/python/mb_channel.py.inc"
};
static const unsigned char variables_py[] = {
#include "src/plugin/python/mb_variables.py.inc"
};
static const unsigned char plugins_py[] = {
#include "src/plugin/python/mb_plugins.py.inc"
};
static const unsigned char lookups_py[] = {
#include "src/plugin/python/mb_lookups.py.inc"
};
static const unsigned char environment_py[] = {
#include "src/plugin/python/mb_environment.py.inc"
};
static const unsigned char main_py[] = {
#include "src/plugin/python/mb_main.py.inc"
};

/* Each after those that it imports. */
static const struct {
    const char *name;
    const unsigned char *source;
} modules[] = {
    {"mb_values", values_py},   {"mb_channel", channel_py}, {"mb_variables", variables_py},
    {"mb_plugins", plugins_py}, {"mb_lookups", lookups_py}, {"mb_environment", environment_py},
    {"mb_main", main_py},
};

void mb_helper_stop(struct mb_helper *helper)
{
    mb_close(&helper->fd);
    if (helper->pid > 0) {
        kill(helper->pid, SIGKILL);
        while (waitpid(helper->pid, NULL, 0) < 0 && errno == EINTR)
            ;
    }
    mb_buf_free(&helper->input);
    *helper = (struct mb_helper){.fd = -1};
}

static int fail_stopped(struct mb_error *err)
{
    return mb_fail(err, MB_ERR_SYSTEM, "the Jinja helper stopped unexpectedly");
}

static int send_line(int fd, const json_t *message, struct mb_error *err)
{
    mb_auto_buf struct mb_buf line = {0};

    mb_json_write(&line, message, MB_JSON_TYPED_KEYS);
    mb_buf_add_char(&line, '\n');
    if (!message || line.failed)
        return mb_fail_memory(err);
    for (size_t sent = 0; sent < line.len;) {
        ssize_t count = send(fd, line.data + sent, line.len - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return fail_stopped(err);
        sent += count > 0 ? (size_t)count : 0;
    }
    return 0;
}

int mb_helper_send(struct mb_helper *helper, const json_t *message, struct mb_error *err)
{
    int status = send_line(helper->fd, message, err);

    if (status < 0)
        mb_helper_stop(helper);
    return status;
}

/* The two sides take turns, so nothing follows the line. */
static int receive_line(const struct mb_templar *templar, struct mb_buf *line, struct mb_error *err)
{
    mb_buf_truncate(line, 0);
    while (!line->len || line->data[line->len - 1] != '\n') {
        char *room = mb_buf_reserve(line, READ_SIZE);
        if (!room)
            return mb_fail_memory(err);
        if (mb_templar_check(templar, err) < 0)
            return -1;
        ssize_t count = read(templar->helper.fd, room, READ_SIZE);
        if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN))
            return fail_stopped(err);
        mb_buf_commit(line, count > 0 ? (size_t)count : 0);
        if (line->len > MB_MAX_RENDERED)
            return mb_fail_too_long(err);
    }
    return 0;
}

json_t *mb_helper_receive(struct mb_templar *templar, struct mb_error *err)
{
    struct mb_helper *helper = &templar->helper;
    json_t *message = NULL;

    if (receive_line(templar, &helper->input, err) == 0 &&
        !(message = mb_json_parse(helper->input.data, helper->input.len, err)))
        mb_fail_within(err, "in a template's result");
    if (!message)
        mb_helper_stop(helper);
    return message;
}

/* In a session of its own the helper has no terminal: it can neither write there nor get Ctrl-C. */
static int spawn(const char *python, int channel, pid_t *pid)
{
    char *argv[] = {(char *)python, "-Xutf8", "-c", (char *)boot_py, NULL};
    struct mb_process_options options = {
        .argv = argv, .stdio = {channel, -1, -1}, .own_session = true};

    return mb_spawn(pid, &options);
}

/* The helper answers the greeting with null, or with why it cannot work. */
static int start_under(struct mb_templar *templar, const char *python, const json_t *greeting,
                       struct mb_error *err)
{
    struct mb_helper *helper = &templar->helper;
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return mb_fail_errno(err, "cannot make a socket pair");
    int error = spawn(python, ends[1], &helper->pid);
    helper->fd = ends[0];
    close(ends[1]);
    if (error) {
        helper->pid = 0;
        return mb_fail(err, MB_ERR_SYSTEM, "%s", strerror(error));
    }
    if (setsockopt(helper->fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) < 0)
        return mb_fail_errno(err, "cannot set a timeout on a socket");
    json_auto_t *reply =
        mb_helper_send(helper, greeting, err) < 0 ? NULL : mb_helper_receive(templar, err);
    if (json_is_string(reply))
        return mb_fail(err, MB_ERR_SYSTEM, "%s", json_string_value(reply));
    return reply ? 0 : -1;
}

static json_t *make_greeting(const struct mb_templar *templar, const struct mb_jinja_setup *setup)
{
    json_t *greeting = json_object(), *sources = json_object();
    int failed = 0;

    for (size_t i = 0; i < MB_COUNT(modules); i++)
        failed |=
            mb_json_set(sources, modules[i].name, mb_json_string((const char *)modules[i].source));
    failed |= mb_json_set(greeting, "modules", sources);
    failed |= mb_json_set(greeting, "marker_key", mb_json_string(templar->marker_key));
    failed |= mb_json_set(greeting, "key_mark", mb_json_string(MB_JSON_KEY_MARK));
    failed |= mb_json_set(greeting, "ansible_root", mb_json_from_buf(&setup->ansible_root));
    failed |= mb_json_set(greeting, "collections", mb_json_from_strv(&setup->collection_paths));
    if (failed)
        json_decref(mb_take(&greeting));
    return greeting;
}

static int start_any(struct mb_templar *templar, const struct mb_jinja_setup *setup,
                     struct mb_error *err)
{
    const char *pythons[] = {mb_buf_str(&setup->python), "/usr/bin/python3", "python3"};
    json_auto_t *greeting = make_greeting(templar, setup);
    mb_auto_buf struct mb_buf tried = {0};
    double began = mb_now_ms();

    if (!greeting)
        return mb_fail_memory(err);
    for (size_t i = setup->python.len ? 0 : 1; i < MB_COUNT(pythons); i++) {
        if (start_under(templar, pythons[i], greeting, err) == 0) {
            mb_log(templar->options.log, MB_LOG_TRACE, NULL,
                   "started the Jinja helper under %s in %.0f ms", pythons[i], mb_now_ms() - began);
            return 0;
        }
        mb_helper_stop(&templar->helper);
        if (mb_templar_check(templar, err) < 0)
            return -1;
        mb_buf_printf(&tried, "%s%s: %s", tried.len ? "; " : "", pythons[i], err->message);
    }
    return mb_fail(err, MB_ERR_SYSTEM,
                   "this template needs Python 3 with Jinja2 3 on the controller; install Ansible "
                   "or python3-jinja2 (%s)",
                   mb_buf_str(&tried));
}

int mb_helper_start(struct mb_templar *templar, struct mb_error *err)
{
    struct mb_jinja_setup setup = {0};

    if (templar->options.locate)
        templar->options.locate(templar->options.context, &setup);
    int status = start_any(templar, &setup, err);
    mb_buf_free(&setup.ansible_root);
    mb_buf_free(&setup.python);
    mb_strv_free(&setup.collection_paths);
    return status;
}
