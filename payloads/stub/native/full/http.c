#include "native/full/http.h"

#include "native/full/http_clients.h"
#include "native/full/scratch.h"

#include <ctype.h>

/* The length of a URL's scheme and authority. */
static size_t origin_length(const char *url)
{
    const char *authority = strstr(url, "://");

    return authority ? (size_t)(authority + 3 - url) + strcspn(authority + 3, "/?#") : 0;
}

static const char *resolve(const char *base, const char *reference)
{
    size_t origin = origin_length(base), keep = origin + strcspn(base + origin, "?#");

    if (mb_after(reference + strcspn(reference, ":/?#"), "://"))
        return reference;
    if (*reference == '/')
        keep = reference[1] == '/' ? strcspn(base, "/") : origin;
    while (*reference != '/' && keep > origin && base[keep - 1] != '/')
        keep--;
    return pool_format("%.*s%s%s", (int)keep, base, keep == origin && *reference != '/' ? "/" : "",
                       reference);
}

static void read_header(struct http_response *response, char *name, const char *value)
{
    mb_lower(name);
    size_t cookie_name = strcspn(value, "=;");
    if (mb_streq(name, "set-cookie") && value[cookie_name] == '=')
        put_str(response->cookies, pool_copy(value, cookie_name),
                pool_copy(value + cookie_name + 1, strcspn(value + cookie_name + 1, ";")));
    const char *earlier = mb_json_get_string(response->headers, name);
    if (mb_streq(name, "location"))
        value = resolve(response->url, value);
    put_str(response->headers, name, earlier ? pool_format("%s, %s", earlier, value) : value);
}

/* The record has each response in turn: a proxy's, challenges, redirects, and the last. wget
 * indents them among its own remarks. Returns the last one's reason phrase. */
static const char *read_record(struct http_response *response, const char *record, bool indented)
{
    const char *reason = "";

    for (char **line = pool_split(record, "\r\n"); *line; line++) {
        char *text = mb_trim(*line), *rest = strchr(text, ' '), *colon = strchr(text, ':');
        if (indented && text == *line)
            continue;
        if (mb_after(text, "HTTP/") && rest) {
            const char *location = mb_json_get_string(response->headers, "location");
            response->url = location ? pool_format("%s", location) : response->url;
            json_object_clear(response->headers);
            response->status = (int)strtol(rest, &rest, 10);
            reason = mb_trim(rest);
        } else if (colon) {
            *colon = '\0';
            read_header(response, text, mb_trim(colon + 1));
        }
    }
    return reason;
}

static const char *last_line(const char *text)
{
    const char *stripped = text_strip(text), *line = strrchr(stripped, '\n');

    return line ? line + 1 : stripped;
}

struct http_response http_send(const struct http_request *request)
{
    struct http_response response = {.status = 200,
                                     .url = request->url,
                                     .body = scratch_path(request->name),
                                     .headers = pool_json(json_object()),
                                     .cookies = pool_json(json_object())};
    struct child child;

    if (!origin_length(request->url) || !isalpha((unsigned char)*request->url))
        module_fail("unknown url type: '%s'", request->url);

    const char *record = http_client_run(request, &child);
    const char *reason = read_record(&response, record, record == child.err.data);
    const char *length = mb_json_get_string(response.headers, "content-length");
    if (child.rc != 0) {
        response.status = HTTP_NO_RESPONSE;
        response.summary = pool_format("Request failed: %s", last_line(child.err.data));
    } else if (response.status >= 300) {
        response.summary = pool_format("HTTP Error %d: %s", response.status, reason);
    } else {
        response.summary = pool_format("OK (%s bytes)", length ? length : "unknown");
    }
    return response;
}

const char *http_download(const char *url, const char *name)
{
    struct http_response response = http_send(&(struct http_request){.url = url, .name = name});

    if (response.status != 200)
        module_fail("cannot download %s: %s", url, response.summary);
    return response.body;
}

const char *http_base_name(const char *url)
{
    const char *path = url + origin_length(url);

    return mb_basename(pool_copy(path, strcspn(path, "?#")));
}

const char *http_file_name(const struct http_response *response)
{
    const char *disposition = mb_json_get_string(response->headers, "content-disposition");
    const char *name = disposition ? strstr(disposition, "filename=") : NULL;

    if (name) {
        name += strlen("filename=");
        bool quoted = *name == '"';
        name = mb_basename(pool_copy(name + quoted, strcspn(name + quoted, quoted ? "\"" : ";")));
    } else {
        name = http_base_name(response->url);
    }
    return name[strspn(name, ".")] ? name : "index.html";
}
