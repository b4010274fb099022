#include "base/text.h"
#include "native/accounts.h"
#include "native/attrs.h"
#include "native/child.h"
#include "native/digest.h"
#include "native/path.h"
#include "native/status.h"

#include <errno.h>
#include <unistd.h>

static const struct native_option options[] = {
    {.name = "path", .type = OPTION_PATH, .aliases = "dest name", .required = true},
    {.name = "follow", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "get_checksum", .type = OPTION_BOOL, .fallback = "true"},
    {.name = "checksum_algorithm",
     .type = OPTION_STR,
     .aliases = "checksum checksum_algo",
     .choices = DIGEST_ALGORITHMS,
     .fallback = "sha1"},
    {.name = "get_mime",
     .type = OPTION_BOOL,
     .aliases = "mime mime_type mime-type",
     .fallback = "true"},
    {.name = "get_attributes",
     .type = OPTION_BOOL,
     .aliases = "attr attributes",
     .fallback = "true"},
    {.name = "get_md5", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "get_selinux_context",
     .type = OPTION_BOOL,
     .fallback = "false",
     .unimplemented = true},
    {0},
};

static void put_name(json_t *facts, const char *key, char *const *account)
{
    if (account)
        put_str(facts, key, account[ACCOUNT_NAME]);
}

static void put_mime(json_t *facts, const char *answer)
{
    char **words = pool_split(answer ? strrchr(answer, ':') : NULL, ":; \n");
    const char *charset = words[0] && words[1] ? mb_after(words[1], "charset=") : NULL;

    put_str(facts, "mimetype", charset ? words[0] : "unknown");
    put_str(facts, "charset", charset ? charset : "unknown");
}

static void put_flags(void *facts)
{
    static const char meanings[] =
        "A=noatime a=append c=compressed C=nocow d=nodump D=dirsync e=extents E=encrypted "
        "h=blocksize i=immutable I=indexed j=journalled N=inline s=zero S=synchronous t=notail "
        "T=blockroot u=undelete X=compressedraw Z=compresseddirty";
    const char *version = NULL, *flags = attrs_read_flags(arg_str("path"), &version);
    json_t *names = array_at(facts, "attributes");

    put_str(facts, "version", version);
    put_str(facts, "attr_flags", flags ? flags : "");
    for (; flags && *flags; flags++)
        for (char **meaning = pool_split(meanings, " "); *meaning; meaning++)
            if (**meaning == *flags)
                append(names, mb_json_string(*meaning + 2));
}

/* `file` is slow to start, so `lsattr` runs meanwhile. */
static void ask_tools(json_t *facts, const char *path)
{
    const char *argv[] = {"file", "--mime-type", "--mime-encoding", path_as_operand(path), NULL};
    json_auto_t *flags = json_object();
    const char *key;
    json_t *value;

    if (arg_bool("get_mime"))
        put_mime(facts,
                 child_output_during(argv, arg_bool("get_attributes") ? put_flags : NULL, flags));
    else if (arg_bool("get_attributes"))
        put_flags(flags);
    json_object_foreach(flags, key, value)
        put(facts, key, json_incref(value));
}

static void run(void)
{
    const char *path = arg_str("path");
    struct stat status;
    bool exists = (arg_bool("follow") ? stat : lstat)(path, &status) == 0;

    if (!exists && errno != ENOENT)
        module_fail("%s", strerror(errno));
    module_changed(false);
    json_t *facts = object_at(task.result, "stat");
    put_bool(facts, "exists", exists);
    if (!exists)
        return;
    put_str(facts, "path", path);
    status_describe(facts, &status);
    status_describe_storage(facts, &status);
    bool readable = access(path, R_OK) == 0;
    put_bool(facts, "readable", readable);
    put_bool(facts, "writeable", access(path, W_OK) == 0);
    put_bool(facts, "executable", access(path, X_OK) == 0);
    if (S_ISLNK(status.st_mode)) {
        put_str(facts, "lnk_source", path_real(path));
        put_str(facts, "lnk_target", path_read_link(path));
    }
    put_name(facts, "pw_name", account_numbered(USERS, status.st_uid));
    put_name(facts, "gr_name", account_numbered(GROUPS, status.st_gid));
    if (S_ISREG(status.st_mode) && readable && arg_bool("get_md5"))
        put_str(facts, "md5", digest_file("md5", path));
    if (S_ISREG(status.st_mode) && readable && arg_bool("get_checksum"))
        put_str(facts, "checksum", digest_file(arg_str("checksum_algorithm"), path));
    ask_tools(facts, path);
}

const struct native_module stat_module = {
    .name = "stat",
    .summary = "Describe a file",
    .source_crc = 0x3dbb0bb8,
    .options = options,
    .run = run,
};
