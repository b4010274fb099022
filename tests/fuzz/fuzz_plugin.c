/* All that the controller reads from its Python helpers, through a run of one task. The first byte
 * chooses the run. The rest is what the helpers say, in the order in which they start, with an
 * empty line after each. No process is started, so a request for a host finds it unreachable.
 */
#include "fuzz/sandbox.h"

#include "modball.h"
#include "plugin/plugins.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_SPEECH (64 * MB_KIB) /* a socket takes this without blocking */

static const struct run {
    const char *file, *text; /* which makes the run need a plugin */
    const char *setting, *value;
    const char *module, *args;
} runs[] = {
    {"/action/own.py", "", "action_plugins", "/action", "own", "{\"a\": 1}"},
    {"/page.j2", "{{ a | upper }}", "verbosity", "0", "debug", "{\"var\": \"a | upper\"}"},
    {"/hosts.yml", "plugin: own", "inventory", "/hosts.yml", "debug", "{\"var\": \"groups\"}"},
    {"/vars/own.py", "", "vars_plugins", "/vars", "debug", "{\"var\": \"y\"}"},
    {"/cache/own.py", "", "fact_caching", "own", "debug", "{\"var\": \"ansible_facts\"}"},
};

static const char *unsaid, *end;

/* A socket from which the next helper's lines can be read. */
static int next_helper(void)
{
    const char *gap = memmem(unsaid, (size_t)(end - unsaid), "\n\n", 2);
    size_t len = (size_t)((gap ? gap + 1 : end) - unsaid);
    int ends[2];

    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    REQUIRE(write(ends[1], unsaid, len) == (ssize_t)len && close(ends[1]) == 0);
    unsaid = gap ? gap + 2 : end;
    return ends[0];
}

static int silent_stream(void)
{
    int ends[2];

    REQUIRE(pipe2(ends, O_CLOEXEC) == 0 && close(ends[1]) == 0);
    return ends[0];
}

/* local.mk has the linker put these in place of the real ones. */
#define WRAPS(name) __asm__("__wrap_" #name)
int start_helper(struct mb_helper *helper, const struct mb_helper_program *program,
                 const struct mb_helper_options *options, json_t *greeting, struct mb_error *err)
    WRAPS(mb_helper_start);
int fork_worker(struct mb_plugins *plugins, const char *name, int fds[MB_WORKER_FDS],
                struct mb_error *err) WRAPS(mb_plugins_fork);
ssize_t send_line(int fd, const void *line, size_t len, int flags) WRAPS(send);
int make_token(char *token, struct mb_error *err) WRAPS(mb_random_token);
int spawn(void) WRAPS(posix_spawnp);

int start_helper(struct mb_helper *helper, const struct mb_helper_program *program,
                 const struct mb_helper_options *options, json_t *greeting, struct mb_error *err)
{
    (void)greeting;
    return mb_channel_open(&helper->channel, options->scheduler, next_helper(), program->name, err);
}

int fork_worker(struct mb_plugins *plugins, const char *name, int fds[MB_WORKER_FDS],
                struct mb_error *err)
{
    (void)plugins, (void)name, (void)err;
    fds[MB_WORKER_CHANNEL] = next_helper();
    fds[MB_WORKER_STDOUT] = silent_stream();
    fds[MB_WORKER_STDERR] = silent_stream();
    return 0;
}

/* Whatever a helper has said, it is sent one line at a time. */
ssize_t send_line(int fd, const void *line, size_t len, int flags)
{
    (void)fd, (void)flags;
    REQUIRE(memchr(line, '\n', len) == (const char *)line + len - 1);
    return (ssize_t)len;
}

/* So that the input can hold markers. */
int make_token(char *token, struct mb_error *err)
{
    (void)err;
    memcpy(token, "0123456789abcdef", sizeof "0123456789abcdef");
    return 0;
}

int spawn(void)
{
    return ENOENT;
}

/* Plugins are refused where there seems to be no Ansible. */
static void feign_ansible(struct modball *handle)
{
    static const char text[] = "__version__ = '2.20.0'\nPASS_VARS = {\n}\n";

    sandbox_write("/ansible/release.py", text, sizeof text - 1);
    sandbox_write("/ansible/module_utils/basic.py", "", 0);
    sandbox_write("/ansible/module_utils/common/parameters.py", text, sizeof text - 1);
    REQUIRE(modball_set(handle, "ansible_root", "/") == MODBALL_OK);
}

static int on_result(void *context, struct modball_result *result)
{
    const char *text = modball_result_get(result, "result");

    (void)context;
    REQUIRE(text);
    if (getenv("FUZZ_SHOW")) /* for writing seeds */
        fprintf(stderr, "%s\n", text);
    return 0;
}

static void run_task(const char *text, size_t size)
{
    static const char variables[] =
        "{\"a\": {\"b\": [1, \"{{ k }}\", null]}, \"k\": \"b\", \"j\": \"{{ k | upper }}\"}";
    const struct run *run = &runs[(uint8_t)(*text - '0') % MB_COUNT(runs)];
    struct modball *handle = modball_new();

    unsaid = text + 1;
    end = text + size;
    sandbox_write(run->file, run->text, strlen(run->text));
    feign_ansible(handle);
    REQUIRE(modball_set(handle, "extra_vars", variables) == MODBALL_OK &&
            modball_set(handle, run->setting, run->value) == MODBALL_OK);
    if (modball_run(handle, "localhost", run->module, run->args, on_result, NULL) != MODBALL_OK)
        REQUIRE(*modball_error(handle));
    if (getenv("FUZZ_SHOW"))
        fprintf(stderr, "%s\n", modball_error(handle));
    modball_free(handle);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size && size <= MAX_SPEECH)
        sandbox_run(run_task, data, size);
    return 0;
}
