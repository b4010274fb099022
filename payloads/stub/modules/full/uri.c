#include "base/log.h"
#include "native/attrs.h"
#include "native/full/http.h"
#include "native/full/scratch.h"
#include "native/path.h"
#include "native/replace.h"

#include <ctype.h>

#define RESERVED                                                                                   \
    "content deprecations dest diff failed json path rc results skipped unreachable warnings"
#define FORM "application/x-www-form-urlencoded"

static const struct native_option options[] = {
    {.name = "method", .type = OPTION_STR, .fallback = "GET"},
    {.name = "body", .type = OPTION_RAW, .binary = true},
    {.name = "body_format",
     .type = OPTION_STR,
     .choices = "form-urlencoded json raw form-multipart",
     .lacks = "form-multipart",
     .fallback = "raw"},
    {.name = "src", .type = OPTION_PATH},
    {.name = "remote_src", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "dest", .type = OPTION_PATH},
    {.name = "status_code", .type = OPTION_LIST, .fallback = "200"},
    {.name = "return_content", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "follow_redirects",
     .type = OPTION_STR,
     .choices = "all no none safe urllib2 yes",
     .fallback = "safe"},
    {.name = "creates", .type = OPTION_PATH},
    {.name = "removes", .type = OPTION_PATH},
    {.name = "timeout", .type = OPTION_INT, .fallback = "30"},
    {.name = "url_username", .type = OPTION_STR, .aliases = "user"},
    {.name = "ca_path", .type = OPTION_PATH},
    {.name = "unix_socket", .type = OPTION_PATH, .unimplemented = true},
    HTTP_OPTIONS,
    {0},
};

static void add_escaped(struct mb_buf *form, const json_t *value)
{
    mb_auto_buf struct mb_buf text = {0};

    mb_json_add_str(&text, value);
    form->failed |= text.failed;
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (isalnum(byte) || (byte && strchr(" _.-~", byte)))
            mb_buf_add_char(form, (char)(byte == ' ' ? '+' : byte));
        else
            mb_buf_printf(form, "%%%02X", byte);
    }
}

/* A list repeats the field. */
static void add_field(struct mb_buf *form, const json_t *name, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        add_field(form, name, json_array_get(value, i));
    if (!value || json_is_null(value) || json_is_array(value))
        return;
    mb_buf_add_str(form, form->len ? "&" : "");
    add_escaped(form, name);
    mb_buf_add_char(form, '=');
    add_escaped(form, value);
}

static struct text encode_body(json_t *body)
{
    struct mb_buf text = {0};
    const char *name;
    json_t *value;
    size_t i;

    if (mb_json_is_string(body)) {
        mb_json_add_str(&text, body);
    } else if (arg_is("body_format", "json")) {
        mb_json_write(&text, body, MB_JSON_SPACED);
    } else if (arg_is("body_format", "form-urlencoded")) {
        json_object_foreach(body, name, value)
            add_field(&text, pool_json(mb_json_string(name)), value);
        json_array_foreach(body, i, value)
            add_field(&text, json_array_get(value, 0), json_array_get(value, 1));
    } else {
        module_fail("a body that is %s needs body_format json or form-urlencoded",
                    mb_json_kind(body));
    }
    return text_take(&text);
}

static const char *wanted_method(void)
{
    char *method = pool_format("%s", arg_str("method"));

    for (char *at = method; *at; at++)
        if (!isupper((unsigned char)(*at = (char)toupper((unsigned char)*at))))
            module_fail(
                "Parameter 'method' needs to be a single word in uppercase, like GET or POST.");
    return method;
}

static struct http_request build_request(void)
{
    struct http_request request = {
        .url = arg_str("url"),
        .method = wanted_method(),
        .body = arg_str("src"),
        .content_type = arg_is("body_format", "json")              ? "application/json"
                        : arg_is("body_format", "form-urlencoded") ? FORM
                                                                   : NULL,
        .newer_than = arg_str("dest") && mb_is_file(arg_str("dest")) ? arg_str("dest") : NULL,
        .name = "response",
    };
    bool only_reads = mb_one_of(request.method, WORDS("GET", "HEAD"));

    request.stays = arg_is("follow_redirects", "no") || arg_is("follow_redirects", "none") ||
                    (arg_is("follow_redirects", "safe") && !only_reads);
    if (request.body && !mb_is_file(request.body))
        module_fail("Unable to open source file %s", request.body);
    if (arg_value("body"))
        request.body = scratch_file("request", encode_body(arg_value("body")));
    else if (!request.body && mb_one_of(request.method, WORDS("POST", "PUT", "PATCH")))
        request.body = "/dev/null"; /* for its Content-Length */
    return request;
}

/* The server chooses these names, and must not pass one off as a verdict, or as facts. */
static void report_headers(const struct http_response *response)
{
    struct mb_buf cookies = {0};
    const char *name;
    json_t *value;

    json_object_foreach(response->headers, name, value) {
        char *key = pool_format("%s", name);
        for (char *dash = key; (dash = strchr(dash, '-'));)
            *dash = '_';
        if (!mb_after(key + (*key == '_'), "ansible_") && !pool_has_word(RESERVED, key))
            put(task.result, key, json_incref(value));
    }
    if (response->status == HTTP_NO_RESPONSE || response->status >= 300)
        return;
    put(task.result, "cookies", json_incref(response->cookies));
    json_object_foreach(response->cookies, name, value)
        mb_buf_printf(&cookies, "%s%s=%s", cookies.len ? "; " : "", name, json_string_value(value));
    put_str(task.result, "cookies_string", pool_string(&cookies));
}

static void report_content(const struct http_response *response)
{
    const char *type = pool_split(mb_json_get_string(response->headers, "content-type"), "; ")[0];
    bool is_json = type && (mb_ends_with(type, "/json") || mb_ends_with(type, "+json"));
    struct mb_error not_json;

    if (!is_json && !arg_bool("return_content"))
        return;
    struct text content = text_read(response->body);
    json_t *parsed = is_json ? mb_json_parse(content.data, content.len, &not_json) : NULL;
    if (parsed)
        put(task.result, "json", parsed);
    if (arg_bool("return_content"))
        put_text(task.result, "content", content);
}

static void save(const struct http_response *response, const char *dest)
{
    if (mb_is_dir(dest))
        dest = path_join(dest, http_file_name(response));
    put_str(task.result, "path", dest);
    if (response->status >= 300)
        return;
    replace_file(dest, &(struct replacement){.source = response->body, .mode = arg_value("mode")});
    attrs_apply(dest, arg_value("mode"), NULL);
    module_changed(true);
}

static void exit_unless_due(const char *option, bool if_exists)
{
    const char *path = arg_str(option);

    if (!path || path_exists(path) != if_exists)
        return;
    put_str(task.result, "stdout",
            pool_format("skipped, since '%s' %s", path, if_exists ? "exists" : "does not exist"));
    module_exit();
}

static void run(void)
{
    char **expected = arg_list("status_code");
    double start = mb_now_ms();

    module_changed(false);
    exit_unless_due("creates", true);
    exit_unless_due("removes", false);
    attrs_check();
    struct http_request request = build_request();
    struct http_response response = http_send(&request);
    report_headers(&response);
    module_changed(false);
    put_int(task.result, "elapsed", (json_int_t)((mb_now_ms() - start) / 1000));
    put_int(task.result, "status", response.status);
    put_str(task.result, "msg", response.summary);
    put_str(task.result, "url", response.url);
    put_bool(task.result, "redirected", !mb_streq(response.url, request.url));
    report_content(&response);
    if (!words_have(expected, pool_format("%d", response.status)))
        module_fail("Status code was %d and not [%s]: %s", response.status,
                    words_join(expected, ", "), response.summary);
    if (arg_str("dest") && response.status != HTTP_NO_RESPONSE)
        save(&response, arg_str("dest"));
    attrs_report();
}

const struct native_module uri_module = {
    .name = "uri",
    .summary = "Send an HTTP request with the host's curl, wget or uclient-fetch",
    .source_crc = 0x0cbdd79a,
    .options = options,
    .shared_options = attrs_options,
    .exclusive = "body src",
    .skips_check_mode = true,
    .run = run,
};
