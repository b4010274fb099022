#include "plugin/helper.h"

#include "base/file.h"
#include "base/process.h"
#include "data/json_internal.h"
#include "plugin/sources.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const unsigned char boot_py[] = {
#include "src/plugin/python/boot.py.inc"
};

/* `pid` is the keeper of boot.py, which ends the rest when the channel closes. */
void mb_helper_stop(struct mb_helper *helper)
{
    mb_channel_close(&helper->channel);
    while (helper->pid > 0 && waitpid(helper->pid, NULL, 0) < 0 && errno == EINTR)
        ;
    helper->pid = 0;
}

/* In a session of its own the helper has no terminal: it can neither write there nor get Ctrl-C. */
static int spawn(struct mb_helper *helper, struct mb_scheduler *scheduler, const char *name,
                 const char *python, struct mb_error *err)
{
    char *argv[] = {(char *)python, "-Xutf8", "-c", (char *)boot_py, NULL};
    int ends[2];
    pid_t pid;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return mb_fail_errno(err, "cannot make a socket pair");
    mb_auto_fd int theirs = ends[1];
    if (mb_channel_open(&helper->channel, scheduler, ends[0], name, err) < 0)
        return -1;
    int error = mb_spawn(&pid, &(struct mb_process_options){
                                   .argv = argv, .stdio = {theirs, -1, -1}, .own_session = true});
    if (error)
        return mb_fail(err, MB_ERR_SYSTEM, "%s", strerror(error));
    helper->pid = pid;
    return 0;
}

/* The answer is null, or why the program cannot work. */
static mb_waits int greet(struct mb_channel *channel, const json_t *greeting, struct mb_error *err)
{
    json_auto_t *reply =
        mb_channel_send(channel, greeting, err) < 0 ? NULL : mb_channel_receive(channel, err);

    if (json_is_string(reply))
        return mb_fail(err, MB_ERR_SYSTEM, "%s", json_string_value(reply));
    return reply ? 0 : -1;
}

static int complete_greeting(json_t *greeting, const struct mb_helper_program *program,
                             const struct mb_python_setup *setup, struct mb_error *err)
{
    const char *temp_root = getenv("TMPDIR");
    char token[MB_TOKEN_SIZE];

    if (mb_random_token(token, err) < 0)
        return -1;
    if (!temp_root || *temp_root != '/' || !mb_is_dir(temp_root))
        temp_root = "/tmp";

    int failed = mb_json_set(greeting, "modules", mb_python_sources());
    failed |= mb_json_set(greeting, "main", mb_json_string(program->module));
    failed |= mb_json_set(greeting, "key_mark", mb_json_string(MB_JSON_KEY_MARK));
    failed |= mb_json_set(greeting, "ansible_root", mb_json_from_buf(&setup->ansible_root));
    failed |= mb_json_set(greeting, "collections", mb_json_from_strv(&setup->collection_paths));
    failed |= mb_json_set(greeting, "temp_dir", mb_json_format("%s/modball-%s", temp_root, token));
    return failed ? mb_fail_memory(err) : 0;
}

static mb_waits int start_any(struct mb_helper *helper, const char *name,
                              const struct mb_helper_options *options, const char *preferred,
                              const json_t *greeting, struct mb_error *err)
{
    const char *pythons[] = {preferred, "/usr/bin/python3", "python3"};
    mb_auto_buf struct mb_buf tried = {0};
    double began = mb_now_ms();

    for (size_t i = *preferred ? 0 : 1; i < MB_COUNT(pythons); i++) {
        if (spawn(helper, options->scheduler, name, pythons[i], err) == 0 &&
            greet(&helper->channel, greeting, err) == 0) {
            mb_log(options->log, MB_LOG_TRACE, NULL, "started %s under %s in %.0f ms", name,
                   pythons[i], mb_now_ms() - began);
            return 0;
        }
        if (helper->pid > 0)
            kill(-helper->pid, SIGKILL); /* it may not be Python, or not yet heed its channel */
        mb_helper_stop(helper);
        if (mb_scheduler_cancelled(options->scheduler))
            return -1;
        mb_buf_printf(&tried, "%s%s: %s", tried.len ? "; " : "", pythons[i], err->message);
    }
    return mb_fail(err, MB_ERR_NOT_FOUND, "%s", mb_buf_str(&tried));
}

mb_waits int mb_helper_start(struct mb_helper *helper, const struct mb_helper_program *program,
                             const struct mb_helper_options *options, json_t *greeting,
                             struct mb_error *err)
{
    struct mb_python_setup setup = {0};

    if (options->locate)
        options->locate(options->context, &setup);
    int status = complete_greeting(greeting, program, &setup, err);
    if (status == 0)
        status =
            start_any(helper, program->name, options, mb_buf_str(&setup.python), greeting, err);
    mb_buf_free(&setup.ansible_root);
    mb_buf_free(&setup.python);
    mb_strv_free(&setup.collection_paths);
    return status;
}
