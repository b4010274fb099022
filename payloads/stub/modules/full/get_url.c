#include "base/log.h"
#include "native/attrs.h"
#include "native/digest.h"
#include "native/full/http.h"
#include "native/path.h"
#include "native/replace.h"

#include <strings.h>

#define NOT_MODIFIED 304

static const struct native_option options[] = {
    {.name = "dest", .type = OPTION_PATH, .required = true},
    {.name = "checksum", .type = OPTION_STR, .fallback = ""},
    {.name = "backup", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "timeout", .type = OPTION_INT, .fallback = "10"},
    {.name = "url_username", .type = OPTION_STR, .aliases = "username"},
    {.name = "tmp_dest", .type = OPTION_PATH},
    HTTP_OPTIONS,
    {0},
};

struct checksum {
    const char *algorithm, *digest; /* NULL if there is none */
};

/* The list is one bare digest, or lines as sha256sum writes them. */
static const char *listed_digest(const char *list_url)
{
    const char *list = text_read(http_download(list_url, "checksums")).data;
    const char *name = http_base_name(arg_str("url"));
    char **words = pool_split(list, " \t\r\n");

    if (words[0] && !words[1])
        return words[0];
    for (char **line = pool_split(list, "\r\n"); *line; line++) {
        const char *file = *line + strcspn(*line, " \t");
        if (mb_streq(file + strspn(file, " \t*./"), name))
            return pool_copy(*line, (size_t)(file - *line));
    }
    module_fail("Unable to find a checksum for file '%s' in '%s'", name, list_url);
}

static struct checksum wanted_checksum(void)
{
    const char *text = arg_str("checksum"), *colon = strchr(text, ':');

    if (!*text)
        return (struct checksum){0};
    if (!colon)
        module_fail("The checksum parameter has to be in format <algorithm>:<checksum>");
    struct checksum checksum = {pool_copy(text, (size_t)(colon - text)), text_strip(colon + 1)};
    if (!pool_has_word(DIGEST_ALGORITHMS, checksum.algorithm))
        module_fail("the checksum's algorithm '%s' is none of " DIGEST_ALGORITHMS,
                    checksum.algorithm);
    if (strstr(checksum.digest, "://"))
        checksum.digest = listed_digest(checksum.digest);
    if (!*checksum.digest || checksum.digest[strspn(checksum.digest, MB_HEX_DIGITS)])
        module_fail("The checksum format is invalid");
    return checksum;
}

static bool has_checksum(const char *path, const struct checksum *checksum)
{
    return strcasecmp(digest_file(checksum->algorithm, path), checksum->digest) == 0;
}

static _Noreturn void keep_file(const char *dest)
{
    put_str(task.result, "checksum_src", NULL);
    put_str(task.result, "checksum_dest", NULL);
    attrs_apply(dest, arg_value("mode"), NULL);
    put_str(task.result, "msg",
            module_has_changed() ? "file already exists but file attributes changed"
                                 : "file already exists");
    module_exit();
}

static struct http_response download(const char *newer_than)
{
    double start = mb_now_ms();
    struct http_response response = http_send(&(struct http_request){
        .url = arg_str("url"),
        .method = task.check_mode ? "HEAD" : NULL,
        .newer_than = newer_than,
        .name = "download",
    });
    put_int(task.result, "elapsed", (json_int_t)((mb_now_ms() - start) / 1000));
    if (response.status == HTTP_NO_RESPONSE)
        module_fail("%s", response.summary);
    put_int(task.result, "status_code", response.status);
    put_str(task.result, "msg", response.summary);
    if (response.status == NOT_MODIFIED)
        module_exit();
    if (response.status != 200) {
        put_str(task.result, "response", response.summary);
        module_fail("Request failed");
    }
    return response;
}

static void put_in_place(const char *source, const char *dest, const struct checksum *checksum)
{
    const char *received = digest_file("sha1", source);
    const char *old = mb_is_file(dest) ? digest_file("sha1", dest) : NULL;

    if (!mb_is_dir(path_parent(dest)))
        module_fail("Destination %s does not exist", path_parent(dest));
    if (path_exists(dest) && !old)
        module_fail("Destination %s exists and is not a regular file", dest);
    put_str(task.result, "src", source);
    put_str(task.result, "checksum_src", received);
    put_str(task.result, "checksum_dest", old);
    if (checksum->digest && !task.check_mode && !has_checksum(source, checksum))
        module_fail("The checksum for %s did not match %s; it was %s.", dest, checksum->digest,
                    digest_file(checksum->algorithm, source));
    if (!mb_streq(received, old) && module_may_change())
        replace_file(dest, &(struct replacement){.source = source,
                                                 .consume = true,
                                                 .mode = arg_value("mode"),
                                                 .backup = arg_bool("backup")});
    if (task.check_mode) {
        json_object_del(task.result, "status_code");
        return;
    }
    attrs_apply(dest, arg_value("mode"), NULL);
    put_str(task.result, "md5sum", digest_file("md5", dest));
}

static void run(void)
{
    const char *dest = arg_str("dest");
    bool may_keep = mb_is_file(dest) && !arg_bool("force");

    task.before_report = attrs_report;
    module_changed(false);
    put_str(task.result, "url", arg_str("url"));
    put_str(task.result, "dest", dest);
    put_int(task.result, "elapsed", 0);
    attrs_check();
    if (arg_str("tmp_dest") && !mb_is_dir(task.tmpdir = arg_str("tmp_dest")))
        module_fail("%s directory does not exist.", task.tmpdir);
    struct checksum checksum = wanted_checksum();
    if (may_keep && checksum.digest && has_checksum(dest, &checksum))
        keep_file(dest);
    struct http_response response = download(may_keep && !checksum.digest ? dest : NULL);
    if (mb_is_dir(dest))
        put_str(task.result, "dest", dest = path_join(dest, http_file_name(&response)));
    put_in_place(response.body, dest, &checksum);
}

const struct native_module get_url_module = {
    .name = "get_url",
    .summary = "Download a file with the host's curl, wget or uclient-fetch",
    .source_crc = 0x68f80eb8,
    .options = options,
    .shared_options = attrs_options,
    .run = run,
};
