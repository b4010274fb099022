#include "base/limits.h"
#include "base/log.h"
#include "native/attrs.h"
#include "native/full/pattern.h"
#include "native/full/tool.h"
#include "native/path.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <unistd.h>

#define MAX_PORT 65535
#define MAX_BANNER MB_MIB

static const struct native_option options[] = {
    {.name = "host", .type = OPTION_STR, .fallback = "127.0.0.1"},
    {.name = "port", .type = OPTION_INT},
    {.name = "path", .type = OPTION_PATH},
    {.name = "state",
     .type = OPTION_STR,
     .choices = "absent drained present started stopped",
     .lacks = "drained",
     .fallback = "started"},
    {.name = "search_regex", .type = OPTION_STR},
    {.name = "timeout", .type = OPTION_INT, .fallback = "300"},
    {.name = "connect_timeout", .type = OPTION_INT, .fallback = "5"},
    {.name = "delay", .type = OPTION_INT, .fallback = "0"},
    {.name = "sleep", .type = OPTION_INT, .fallback = "1"},
    {.name = "msg", .type = OPTION_STR},
    {.name = "active_connection_states", .type = OPTION_LIST, .unimplemented = true},
    {.name = "exclude_hosts", .type = OPTION_LIST, .unimplemented = true},
    {0},
};

static struct pattern *sought;
static double deadline;

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

#ifdef __GLIBC__
/* A static glibc cannot load its resolver's modules, and its hosts have getent. */
static void add_resolved(struct command *addresses, const char *host)
{
    for (char **line = pool_split(tool_run(WORDS("getent", "ahosts", host)).out.data, "\n"); *line;
         line++)
        command_flag(addresses, pool_split(*line, " \t")[0], strstr(*line, "STREAM"));
}
#else
static void add_resolved(struct command *addresses, const char *host)
{
    struct addrinfo *found;
    char text[NI_MAXHOST];

    if (getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
        return;
    for (const struct addrinfo *at = found; at; at = at->ai_next)
        if (!getnameinfo(at->ai_addr, at->ai_addrlen, text, sizeof text, NULL, 0, NI_NUMERICHOST))
            command_add(addresses, WORDS(pool_copy(text, sizeof text)));
    freeaddrinfo(found);
}
#endif

/* Returns the address's size, or 0 if `text` is none. */
static socklen_t parse_address(const char *text, union address *address)
{
    in_port_t port = htons((uint16_t)arg_int("port"));

    *address = (union address){.v6 = {.sin6_family = AF_INET6, .sin6_port = port}};
    if (inet_pton(AF_INET6, text, &address->v6.sin6_addr) == 1)
        return sizeof address->v6;
    address->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = port};
    return inet_pton(AF_INET, text, &address->v4.sin_addr) == 1 ? sizeof address->v4 : 0;
}

static bool is_ready(int fd, short event, double until)
{
    double left = until - mb_now_ms();

    return poll(&(struct pollfd){.fd = fd, .events = event}, 1,
                left < 0           ? 0
                : left > INT32_MAX ? INT32_MAX
                                   : (int)left) > 0;
}

static bool connects(int fd, const union address *address, socklen_t size)
{
    double until = mb_now_ms() + 1000.0 * (double)arg_int("connect_timeout");
    socklen_t len = sizeof(int);
    int error = 0;

    return connect(fd, &address->any, size) == 0 ||
           (errno == EINPROGRESS && is_ready(fd, POLLOUT, until < deadline ? until : deadline) &&
            getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &len) == 0 && !error);
}

static bool greets_as_sought(int fd)
{
    mb_auto_buf struct mb_buf greeting = {0};
    char block[4 * MB_KIB];
    ssize_t got;

    while (greeting.len < MAX_BANNER && is_ready(fd, POLLIN, deadline) &&
           (got = read(fd, block, sizeof block)) > 0) {
        mb_buf_add(&greeting, block, (size_t)got);
        if (pattern_search(sought, (struct text){mb_buf_str(&greeting), greeting.len}))
            return true;
    }
    return false;
}

static bool port_answers(void)
{
    struct command addresses = {0};
    union address address;

    if (parse_address(arg_str("host"), &address))
        command_add(&addresses, WORDS(arg_str("host")));
    else
        add_resolved(&addresses, tool_operand(arg_str("host")));
    for (size_t i = 0; i < addresses.count; i++) {
        socklen_t size = parse_address(addresses.argv[i], &address);
        mb_auto_fd int fd =
            socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (size && fd >= 0 && connects(fd, &address, size))
            return !sought || greets_as_sought(fd);
    }
    return false;
}

static void report_groups(void)
{
    for (size_t number = 1; number <= mb_regex_group_count(sought->regex); number++) {
        struct text group = pattern_group(sought, number);
        const char *name = mb_regex_group_name(sought->regex, number);
        json_t *value = group.data ? mb_json_bytes(group.data, group.len) : json_null();
        append(array_at(task.result, "match_groups"), value);
        if (name)
            put(object_at(task.result, "match_groupdict"), name, json_incref(value));
    }
}

static bool file_is_there(void)
{
    mb_auto_buf struct mb_buf contents = {0};
    struct mb_error err;

    if (!path_exists(arg_str("path")))
        return false;
    if (!sought)
        return true;
    if (mb_read_file(arg_str("path"), MB_MAX_SLURP, &contents, &err) < 0 &&
        err.code == MB_ERR_LIMIT)
        module_fail("%s", err.message);
    if (!pattern_search(sought, (struct text){mb_buf_str(&contents), contents.len}))
        return false;
    report_groups();
    return true;
}

static void pause_for(const char *option)
{
    if (arg_int(option) > 0)
        sleep(arg_int(option) > INT32_MAX ? INT32_MAX : (unsigned)arg_int(option));
}

static bool wait_until(bool wanted)
{
    for (size_t mark = pool_mark(); mb_now_ms() < deadline; pause_for("sleep")) {
        if ((arg_str("path") ? file_is_there() : port_answers()) == wanted)
            return true;
        pool_release(mark);
    }
    return false;
}

static _Noreturn void time_out(bool wanted)
{
    const char *path = arg_str("path");
    const char *place = path ? path : pool_format("%s:%d", arg_str("host"), (int)arg_int("port"));

    if (arg_filled("msg"))
        module_fail("%s", arg_str("msg"));
    if (!wanted)
        module_fail("Timeout when waiting for %s to %s.", place, path ? "be absent" : "stop");
    if (sought)
        module_fail("Timeout when waiting for search string %s in %s", arg_str("search_regex"),
                    place);
    module_fail("Timeout when waiting for %s%s", path ? "file " : "", place);
}

static void run(void)
{
    bool wanted = arg_is("state", "started") || arg_is("state", "present"), met = true;
    double start = mb_now_ms();

    if (arg_int("port") && arg_str("path"))
        module_fail("port and path parameter can not both be passed to wait_for");
    if (arg_str("path") && arg_is("state", "stopped"))
        module_fail("state=stopped should only be used for checking a port in the wait_for module");
    if (arg_int("port") < 0 || arg_int("port") > MAX_PORT)
        module_fail("port must be from 1 to %d", MAX_PORT);
    sought =
        wanted ? pattern_new(arg_str("search_regex"), MB_REGEX_BYTES | MB_REGEX_MULTILINE) : NULL;
    deadline = start + 1000.0 * (double)arg_int("timeout");
    pause_for("delay");
    if (arg_int("port") || arg_str("path"))
        met = wait_until(wanted);
    else
        pause_for("timeout");
    put_int(task.result, "elapsed", (json_int_t)((mb_now_ms() - start) / 1000));
    if (!met)
        time_out(wanted);
    for (char **name = pool_split("state port path search_regex", " "); *name; name++)
        put(task.result, *name, json_incref(json_object_get(task.params, *name)));
    array_at(task.result, "match_groups");
    object_at(task.result, "match_groupdict");
    attrs_report();
}

const struct native_module wait_for_module = {
    .name = "wait_for",
    .summary = "Wait for a port or a file, or for text in either",
    .source_crc = 0xe782e914,
    .options = options,
    .skips_check_mode = true,
    .run = run,
};
