#include "native/full/http_clients.h"

#include "native/full/scratch.h"
#include "native/path.h"

#include <time.h>

#define DEFAULT_TIMEOUT 10

/* A request, with what the task's options add to it. */
struct transfer {
    const struct http_request *request;
    const char *method, *timeout, *output;
    struct command headers; /* "Name: value" */
    bool has_own_headers, checks_certificate;
};

static bool is_off(const char *option)
{
    return json_is_false(arg_value(option));
}

static bool is_method(const struct transfer *transfer, const char *method)
{
    return mb_streq(transfer->method, method);
}

static const char *one_line(const char *text)
{
    if (strpbrk(text, "\r\n"))
        module_fail("a URL, header or credential cannot hold a line break");
    return text;
}

static const char *password(void)
{
    return arg_str("url_password") ? arg_str("url_password") : "";
}

static void add_header(struct transfer *transfer, const char *name, const char *value)
{
    const char *prefix = pool_format("%s:", name);

    for (size_t i = 0; i < transfer->headers.count; i++)
        if (strncasecmp(transfer->headers.argv[i], prefix, strlen(prefix)) == 0)
            return;
    if (value)
        command_add(&transfer->headers, WORDS(one_line(pool_format("%s %s", prefix, value))));
}

static const char *date_of(const char *path)
{
    struct stat status;
    struct tm utc;
    char date[40];

    if (!path || stat(path, &status) < 0 || !gmtime_r(&status.st_mtime, &utc))
        return NULL;
    return pool_copy(date, strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S GMT", &utc));
}

static void gather_headers(struct transfer *transfer)
{
    const char *name;
    json_t *value;

    json_object_foreach(arg_value("headers"), name, value) {
        struct mb_buf text = {0};
        mb_json_add_str(&text, value);
        add_header(transfer, name, pool_string(&text));
    }
    add_header(transfer, "Content-Type", transfer->request->content_type);
    transfer->has_own_headers = transfer->headers.count;
    add_header(transfer, "User-Agent", arg_str("http_agent"));
    if (arg_bool("force"))
        add_header(transfer, "Cache-Control", "no-cache");
    else
        add_header(transfer, "If-Modified-Since", date_of(transfer->request->newer_than));
}

/* These run a client, and return the response headers as it recorded them. Secrets go to curl and
 * to GNU wget in a file of settings, since anyone on the host can read a command line. That file
 * also stands in for the user's own, which might turn off the certificate checks. */

static void curl_set(struct mb_buf *settings, const char *name, const char *value)
{
    if (!value)
        return;
    mb_buf_printf(settings, "%s \"", name);
    for (const char *at = one_line(value); *at; at++)
        mb_buf_printf(settings, "%s%c", strchr("\\\"", *at) ? "\\" : "", *at);
    mb_buf_add_str(settings, "\"\n");
}

static const char *run_curl(const struct transfer *transfer, struct child *child)
{
    const struct http_request *request = transfer->request;
    const char *record = scratch_file("headers", text_of("")), *user = arg_filled("url_username");
    struct command curl = command_of(
        WORDS("curl", "-q", "-sS", "--globoff", "--proto", "=http,https,ftp,file", "--proto-redir",
              "=http,https,ftp", "--connect-timeout", transfer->timeout, "--speed-limit", "1",
              "--speed-time", transfer->timeout, "-H", "Expect:", "-D", record, "-K", "-", "-o",
              is_method(transfer, "HEAD") ? "/dev/null" : transfer->output));
    struct mb_buf settings = {0};

    curl_set(&settings, "url", request->url);
    curl_set(&settings, "user", user ? pool_format("%s:%s", user, password()) : NULL);
    for (size_t i = 0; i < transfer->headers.count; i++)
        curl_set(&settings, "header", transfer->headers.argv[i]);
    curl.input = pool_string(&settings);
    command_flag(&curl, "--anyauth", user && !arg_bool("force_basic_auth"));
    command_flag(&curl, "--netrc-optional", !user && !is_off("use_netrc"));
    command_flag(&curl, "--location", !request->stays);
    command_flag(&curl, "--insecure", !transfer->checks_certificate);
    command_option(&curl, "--noproxy", is_off("use_proxy") ? "*" : NULL);
    command_option(&curl, "--cacert", arg_str("ca_path"));
    command_option(&curl, "--cert", arg_str("client_cert"));
    command_option(&curl, "--key", arg_str("client_key"));
    command_option(&curl, "--data-binary",
                   request->body ? pool_format("@%s", request->body) : NULL);
    if (is_method(transfer, "HEAD"))
        command_add(&curl, WORDS("--head"));
    else if (!is_method(transfer, request->body ? "POST" : "GET"))
        command_option(&curl, "-X", transfer->method);
    *child = command_run(&curl);
    return text_read(record).data;
}

static void wget_set(struct mb_buf *settings, const char *name, const char *value)
{
    if (value)
        mb_buf_printf(settings, "%s = %s\n", name, one_line(value));
}

static const char *run_gnu_wget(const struct transfer *transfer, struct child *child)
{
    enum {
        AUTHENTICATION_FAILED = 6,
        SERVER_ERROR = 8
    };
    const struct http_request *request = transfer->request;
    struct mb_buf settings = {0};

    /* wget would follow a redirect on a connection that the server is about to close. */
    wget_set(&settings, "http_keep_alive", "off");
    wget_set(&settings, "user", arg_filled("url_username"));
    wget_set(&settings, "password", arg_filled("url_username") ? password() : NULL);
    wget_set(&settings, "ca_certificate", arg_str("ca_path"));
    wget_set(&settings, "certificate", arg_str("client_cert"));
    wget_set(&settings, "private_key", arg_str("client_key"));
    wget_set(&settings, "method",
             is_method(transfer, "GET") && !request->body ? NULL : transfer->method);
    wget_set(&settings, "body_file", request->body);
    for (size_t i = 0; i < transfer->headers.count; i++)
        wget_set(&settings, "header", transfer->headers.argv[i]);
    struct command wget = command_of(WORDS(
        "wget", "--config", scratch_file("wgetrc", text_take(&settings)), "-nv", "-S", "--tries=1",
        "--content-on-error", "-T", transfer->timeout, "-O", transfer->output, "-i", "-"));
    wget.input = request->url;
    command_flag(&wget, "--no-hsts", mb_after(request->url, "https:"));
    command_flag(&wget, "--auth-no-challenge", arg_bool("force_basic_auth"));
    command_flag(&wget, "--max-redirect=0", request->stays);
    command_flag(&wget, "--no-check-certificate", !transfer->checks_certificate);
    command_flag(&wget, "--no-proxy", is_off("use_proxy"));
    command_flag(&wget, "--no-netrc", is_off("use_netrc"));
    *child = command_run(&wget);
    if (child->rc == SERVER_ERROR || child->rc == AUTHENTICATION_FAILED)
        child->rc = 0;
    return child->err.data;
}

static _Noreturn void need_better_client(const char *program, const char *task_needs)
{
    module_fail("this host's %s cannot %s: install curl or GNU wget", program, task_needs);
}

/* What busybox's wget and uclient-fetch have in common. */
static struct command small_client(const struct transfer *transfer, const char *program)
{
    const struct http_request *request = transfer->request;

    if (request->body || !(is_method(transfer, "GET") || is_method(transfer, "HEAD")))
        need_better_client(program, pool_format("send this %s request", transfer->method));
    if (request->stays)
        need_better_client(program, "leave a redirect unfollowed");
    if (arg_str("client_cert") || arg_str("ca_path") || arg_filled("url_username"))
        need_better_client(program, "take credentials or certificates");
    struct command client = command_of(WORDS(program, "-O", transfer->output));
    /* A busybox that was built without timeouts crashes on -T. */
    if (strstr(tool_run(WORDS(program, "--help")).err.data, "-T"))
        command_option(&client, "-T", transfer->timeout);
    command_option(&client, "-Y", is_off("use_proxy") ? "off" : NULL);
    command_option(&client, "-U", arg_str("http_agent"));
    return client;
}

static const char *run_busybox_wget(const struct transfer *transfer, struct child *child)
{
    struct command wget = small_client(transfer, "wget");
    static const char no_check[] = "check a certificate, as validate_certs asks";

    if (transfer->checks_certificate && strncasecmp(transfer->request->url, "https:", 6) == 0)
        need_better_client("wget", no_check);
    for (size_t i = 0; i < transfer->headers.count; i++)
        command_option(&wget, "--header", transfer->headers.argv[i]);
    command_flag(&wget, "--no-check-certificate", !transfer->checks_certificate);
    command_add(&wget, WORDS("-q", "-S", transfer->request->url));
    *child = command_run(&wget);
    if (transfer->checks_certificate && strcasestr(child->err.data, "location: https:"))
        need_better_client("wget", no_check);
    if (strstr(child->err.data, "server returned error"))
        child->rc = 0;
    return child->err.data;
}

/* It shows no headers, and a status only if that is an error. */
static const char *run_uclient_fetch(const struct transfer *transfer, struct child *child)
{
    struct command fetch = small_client(transfer, "uclient-fetch");

    if (transfer->has_own_headers)
        need_better_client("uclient-fetch", "send headers");
    command_flag(&fetch, "--no-check-certificate", !transfer->checks_certificate);
    command_add(&fetch, WORDS(transfer->request->url));
    *child = command_run(&fetch);
    const char *error = strstr(child->err.data, "HTTP error ");
    if (!error)
        return "";
    child->rc = 0;
    return pool_format("HTTP/1.1 %ld", strtol(error + strlen("HTTP error "), NULL, 10));
}

static const char *run_client(const struct transfer *transfer, struct child *child)
{
    if (child_find_tool("curl"))
        return run_curl(transfer, child);
    const char *version = child_output(WORDS("wget", "--version"));
    if (version && mb_after(version, "GNU Wget "))
        return run_gnu_wget(transfer, child);
    if (child_find_tool("uclient-fetch"))
        return run_uclient_fetch(transfer, child);
    if (!child_find_tool("wget"))
        module_fail(
            "the native %s module needs curl, wget or uclient-fetch, and this host has none",
            task.module->name);
    return run_busybox_wget(transfer, child);
}

const char *http_client_run(const struct http_request *request, struct child *client)
{
    json_int_t timeout = arg_value("timeout") ? arg_int("timeout") : DEFAULT_TIMEOUT;
    struct transfer transfer = {.request = request,
                                .output = scratch_file(request->name, text_of("")),
                                .method = request->method ? request->method : "GET",
                                .timeout = pool_format("%lld", (long long)timeout),
                                .checks_certificate = !is_off("validate_certs")};

    one_line(request->url);
    gather_headers(&transfer);
    return run_client(&transfer, client);
}
