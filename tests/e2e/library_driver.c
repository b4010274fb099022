/* Drives the installed libmodball for test_library.py. Each argument is a call, with its operands
 * separated by tabs, and each call prints a line of JSON. With --threads first, two threads make
 * all the calls at once, each on a handle of its own.
 */
#include <modball.h>

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

struct driver {
    struct modball *handle;
    char **calls;
    const char *on_result; /* "cancel", "call cancel", "reenter", or NULL */
    char *fields[32];      /* more to print of each result */
    size_t field_count;
    pthread_t canceller;
    bool has_canceller;
    uintptr_t stack_bottom, stack_top; /* of the driver's thread */
};

static void find_stack(struct driver *driver)
{
    pthread_attr_t attributes;
    void *bottom;
    size_t size;

    if (pthread_getattr_np(pthread_self(), &attributes) != 0 ||
        pthread_attr_getstack(&attributes, &bottom, &size) != 0)
        abort();
    pthread_attr_destroy(&attributes);
    driver->stack_bottom = (uintptr_t)bottom;
    driver->stack_top = (uintptr_t)bottom + size;
}

/* A local's address would not do, since AddressSanitizer may keep locals elsewhere. */
static void print_stack(const struct driver *driver)
{
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);

    printf(", \"own_stack\": %s",
           frame >= driver->stack_bottom && frame < driver->stack_top ? "true" : "false");
}

static void print_string(const char *name, const char *text)
{
    printf(", \"%s\": %s", name, text ? "\"" : "null");
    for (const char *at = text; at && *at; at++)
        printf((unsigned char)*at < ' ' || strchr("\"\\", *at) ? "\\u%04x" : "%c", *at);
    printf("%s", text ? "\"" : "");
}

/* Changes if the handling of any signal does, or the limit on open files. */
static unsigned long process_state(void)
{
    struct rlimit files = {0};
    sigset_t blocked;

    getrlimit(RLIMIT_NOFILE, &files);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    unsigned long state = files.rlim_cur;
    for (int number = 1; number <= SIGSYS; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        state = state * 31 + (unsigned long)action.sa_handler + sigismember(&blocked, number);
    }
    return state;
}

static int on_result(void *context, struct modball_result *result)
{
    static const char *const fields[] = {"host",       "status",        "runner",    "kept",
                                         "elapsed_ms", "result.stdout", "result.rc", "unknown"};
    const struct driver *driver = context;
    const char *action = driver->on_result ? driver->on_result : "";

    flockfile(stdout);
    printf("{\"event\": \"result\", \"number\": %d, \"state\": %lu, \"result\": %s",
           modball_result_status(result), process_state(), modball_result_get(result, "result"));
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        print_string(fields[i], modball_result_get(result, fields[i]));
    for (size_t i = 0; i < driver->field_count; i++)
        print_string(driver->fields[i], modball_result_get(result, driver->fields[i]));
    print_stack(driver);
    if (strcmp(action, "call cancel") == 0)
        modball_cancel(driver->handle);
    if (strcmp(action, "reenter") == 0)
        printf(", \"code\": %d", modball_set(driver->handle, "library", "elsewhere"));
    puts("}");
    funlockfile(stdout);
    return strcmp(action, "cancel") == 0;
}

static void on_log(void *context, int level, const char *host, const char *line)
{
    flockfile(stdout);
    printf("{\"event\": \"log\", \"level\": %d", level);
    print_string("host", host);
    print_string("line", line);
    print_stack(context);
    puts("}");
    funlockfile(stdout);
}

/* The code that every call gives, or -1. */
static int call_without_a_handle(void)
{
    enum modball_code code = modball_load_config(NULL);

    modball_set_log(NULL, on_log, NULL);
    modball_cancel(NULL);
    modball_free(NULL);
    if (modball_set(NULL, "forks", "1") != code || modball_clean(NULL, "all", NULL, NULL) != code ||
        modball_pack(NULL, "ping", NULL, NULL, "out") != code ||
        modball_run(NULL, "all", "ping", NULL, NULL, NULL) != code || !*modball_error(NULL))
        return -1;
    return (int)code;
}

static void *cancel_after_a_line(void *handle)
{
    if (getchar() == '\n')
        modball_cancel(handle);
    return NULL;
}

static struct modball *_Atomic handle_to_interrupt;

static void on_interrupt(int number)
{
    (void)number;
    modball_cancel(handle_to_interrupt);
}

/* Cancels at once, or "from a thread" at a line on stdin, or "from a signal" at SIGUSR1. */
static int cancel(struct driver *driver, const char *how)
{
    if (!how)
        modball_cancel(driver->handle);
    else if (strcmp(how, "from a signal") == 0)
        handle_to_interrupt = driver->handle;
    else if (pthread_create(&driver->canceller, NULL, cancel_after_a_line, driver->handle) == 0)
        driver->has_canceller = true;
    else
        return -1;
    return 0;
}

static int add_field(struct driver *driver, const char *field)
{
    if (driver->field_count == sizeof driver->fields / sizeof *driver->fields)
        return -1;
    return (driver->fields[driver->field_count++] = strdup(field)) ? 0 : -1;
}

static int call(struct driver *driver, char *text)
{
    const char *word[5];

    for (size_t i = 0; i < sizeof word / sizeof *word; i++) {
        word[i] = strsep(&text, "\t");
        if (word[i] && !*word[i])
            word[i] = NULL;
    }
    driver->on_result = word[4];
    if (!word[0])
        return -1;
    if (strcmp(word[0], "set") == 0)
        return modball_set(driver->handle, word[1], word[2]);
    if (strcmp(word[0], "pack") == 0)
        return modball_pack(driver->handle, word[1], word[2], word[3], word[4]);
    if (strcmp(word[0], "run") == 0)
        return modball_run(driver->handle, word[1], word[2], word[3], on_result, driver);
    if (strcmp(word[0], "clean") == 0)
        return modball_clean(driver->handle, word[1], on_result, driver);
    if (strcmp(word[0], "cancel") == 0)
        return cancel(driver, word[1]);
    if (strcmp(word[0], "field") == 0)
        return add_field(driver, word[1]);
    if (strcmp(word[0], "null") == 0)
        return call_without_a_handle();
    if (strcmp(word[0], "load") == 0)
        return modball_load_config(driver->handle);
    return fflush(stdout) || getchar() != '\n'; /* "pause" */
}

static void *drive(void *calls)
{
    struct driver driver = {.handle = modball_new(), .calls = calls};

    if (!driver.handle)
        abort();
    find_stack(&driver);
    modball_set_log(driver.handle, on_log, &driver);
    for (; *driver.calls; driver.calls++) {
        char *text = strdup(*driver.calls);
        int code = call(&driver, text);
        flockfile(stdout);
        printf("{\"event\": \"call\", \"code\": %d, \"state\": %lu", code, process_state());
        print_string("error", modball_error(driver.handle));
        puts("}");
        funlockfile(stdout);
        free(text);
    }
    if (driver.has_canceller)
        pthread_join(driver.canceller, NULL);
    handle_to_interrupt = NULL;
    modball_free(driver.handle);
    while (driver.field_count)
        free(driver.fields[--driver.field_count]);
    return NULL;
}

static void on_child(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    int threaded = argc > 1 && strcmp(argv[1], "--threads") == 0;
    pthread_t other;

    signal(SIGCHLD, on_child);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    printf("{\"event\": \"start\", \"state\": %lu, \"version\": \"%s\"}\n", process_state(),
           modball_version());
    if (threaded && pthread_create(&other, NULL, drive, argv + 2) != 0)
        return 1;
    drive(argv + 1 + threaded);
    if (threaded)
        pthread_join(other, NULL);
    printf("{\"event\": \"end\", \"state\": %lu}\n", process_state());
    return 0;
}
