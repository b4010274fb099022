/* HTTP through the host's curl, wget or uclient-fetch. A request takes the task's options of
 * HTTP_OPTIONS, where its module has them. One that the host's client cannot honour, such as
 * checking a certificate, fails the module before anything is sent.
 */
#ifndef MB_NATIVE_FULL_HTTP_H
#define MB_NATIVE_FULL_HTTP_H

#include "native/full/tool.h"

#define HTTP_NO_RESPONSE (-1)

/* The options that get_url and uri share, for their tables. */
#define HTTP_OPTIONS                                                                               \
    {.name = "url", .type = OPTION_STR, .required = true},                                         \
        {.name = "headers", .type = OPTION_DICT},                                                  \
        {.name = "http_agent", .type = OPTION_STR, .fallback = "ansible-httpget"},                 \
        {.name = "url_password", .type = OPTION_STR, .aliases = "password", .secret = true},       \
        {.name = "force_basic_auth", .type = OPTION_BOOL, .fallback = "false"},                    \
        {.name = "force", .type = OPTION_BOOL, .fallback = "false"},                               \
        {.name = "use_proxy", .type = OPTION_BOOL, .fallback = "true"},                            \
        {.name = "use_netrc", .type = OPTION_BOOL, .fallback = "true"},                            \
        {.name = "validate_certs", .type = OPTION_BOOL, .fallback = "true"},                       \
        {.name = "client_cert", .type = OPTION_PATH}, {.name = "client_key", .type = OPTION_PATH}, \
        {.name = "ciphers", .type = OPTION_LIST, .unimplemented = true},                           \
        {.name = "decompress", .type = OPTION_BOOL, .unimplemented = true},                        \
        {.name = "unredirected_headers", .type = OPTION_LIST, .unimplemented = true},              \
    {                                                                                              \
        .name = "use_gssapi", .type = OPTION_BOOL, .unimplemented = true                           \
    }

struct http_request {
    const char *url;
    const char *method;       /* NULL for GET */
    const char *body;         /* a file, or NULL */
    const char *content_type; /* unless the task's headers have one */
    const char *newer_than;   /* a file; the response may then be 304 */
    const char *name;         /* of the scratch file for the response's body */
    bool stays;               /* follow no redirect */
};

struct http_response {
    int status;
    const char *summary; /* "OK (5 bytes)", "HTTP Error 404: Not Found", or why there is none */
    const char *url;     /* after redirects */
    const char *body;    /* a file */
    json_t *headers;     /* by names in lower case */
    json_t *cookies;
};

struct http_response http_send(const struct http_request *request);

/* Downloads into a scratch file of that name and returns its path, or fails the module. */
const char *http_download(const char *url, const char *name);

/* What to call the download in a directory. It is one plain name, whatever the server says. */
const char *http_file_name(const struct http_response *response);

/* The last part of a URL's path. */
const char *http_base_name(const char *url);

#endif
