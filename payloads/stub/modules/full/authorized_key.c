#include "native/attrs.h"
#include "native/full/http.h"
#include "native/full/passwd.h"
#include "native/path.h"

#include <errno.h>

static const struct native_option options[] = {
    {.name = "user", .type = OPTION_STR, .required = true},
    {.name = "key", .type = OPTION_STR, .required = true},
    {.name = "state", .type = OPTION_STR, .choices = "absent present", .fallback = "present"},
    {.name = "key_options", .type = OPTION_STR},
    {.name = "comment", .type = OPTION_STR},
    {.name = "exclusive", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "path", .type = OPTION_PATH},
    {.name = "manage_dir", .type = OPTION_BOOL, .fallback = "true"},
    {.name = "follow", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "validate_certs", .type = OPTION_BOOL, .fallback = "true"},
    {0},
};

/* A line of the file: [OPTIONS] TYPE BLOB [COMMENT]. `blob` is NULL if it is no key. */
struct key {
    const char *options, *type, *blob, *comment;
};

/* The length of `text` up to the first of the `stops` that is outside double quotes. */
static size_t span_unquoted(const char *text, const char *stops)
{
    const char *at = text;

    for (bool quoted = false; *at && (quoted || !strchr(stops, *at)); at++) {
        if (at[0] == '\\' && at[1] == '"')
            at++;
        else if (*at == '"')
            quoted = !quoted;
    }
    return (size_t)(at - text);
}

static const char *next_word(const char **text)
{
    size_t len = span_unquoted(*text, " \t");
    const char *word = pool_copy(*text, len);

    *text += len + strspn(*text + len, " \t");
    return word;
}

static bool is_key_type(const char *word)
{
    return mb_after(word, "ssh-") || mb_after(word, "ecdsa-") || mb_after(word, "sk-") ||
           mb_after(word, "rsa-sha2-") || mb_after(word, "webauthn-");
}

static struct key parse_key(const char *line)
{
    const char *rest = text_strip(line), *first = next_word(&rest);
    struct key key = {.options = is_key_type(first) ? "" : first};

    key.type = *key.options ? next_word(&rest) : first;
    if (*first != '#' && is_key_type(key.type) && *rest)
        key.blob = next_word(&rest);
    key.comment = words_join(pool_split(rest, " \t"), " ");
    return key;
}

static const char *key_line(const struct key *key)
{
    return pool_format("%s%s%s %s %s", key->options, *key->options ? " " : "", key->type, key->blob,
                       key->comment);
}

static const char *sorted_options(const char *text)
{
    struct mb_strv list = {0};

    for (size_t len; *text; text += len + (text[len] == ','))
        mb_strv_add_len(&list, text, len = span_unquoted(text, ","));
    mb_strv_sort(&list);
    return words_join(pool_list(&list), "\n");
}

static bool is_same(const struct key *a, const struct key *b)
{
    return mb_streq(a->type, b->type) && mb_streq(a->comment, b->comment) &&
           mb_streq(sorted_options(a->options), sorted_options(b->options));
}

/* The task's keys, ending with one that has no blob. */
static struct key *wanted_keys(void)
{
    const char *text = arg_str("key");

    if (mb_after(text, "http://") || mb_after(text, "https://") || mb_after(text, "file://"))
        text = text_read(http_download(text, "keys")).data;
    char **lines = pool_split(text, "\r\n");
    struct key *keys = pool_adopt(calloc(words_count(lines) + 1, sizeof *keys)), *key = keys;
    for (; *lines; lines++) {
        if (strchr("#", *text_strip(*lines)))
            continue;
        if (!(*key = parse_key(*lines)).blob)
            module_fail("invalid key specified: %s", *lines);
        if (arg_str("key_options"))
            key->options = text_strip(arg_str("key_options"));
        if (arg_str("comment"))
            key->comment = arg_str("comment");
        if (strpbrk(key_line(key++), "\r\n"))
            module_fail("key_options and comment cannot hold a line break");
    }
    return keys;
}

/* Removes the lines that the task does not want, and returns whether there were any. */
static bool remove_unwanted(struct lines *lines, const struct key *keys)
{
    bool present = arg_is("state", "present");
    size_t count = lines->count;

    for (size_t i = count; i-- > 0;) {
        struct key old = parse_key(lines->at[i].data);
        const struct key *wanted = keys;
        while (wanted->blob && !mb_streq(wanted->blob, old.blob))
            wanted++;
        if (!wanted->blob ? present && arg_bool("exclusive") : !present || !is_same(wanted, &old))
            lines_remove(lines, i, 1);
    }
    return lines->count < count;
}

static bool add_missing(struct lines *lines, const struct key *keys)
{
    size_t count = lines->count;

    for (; keys->blob; keys++) {
        size_t i = 0;
        while (i < lines->count && !mb_streq(parse_key(lines->at[i].data).blob, keys->blob))
            i++;
        if (i == lines->count)
            lines_append(lines, key_line(keys));
    }
    return lines->count > count;
}

static void save(const char *path, char *const *user, struct text contents)
{
    const char *dir = path_parent(path);

    if (arg_bool("manage_dir")) {
        if (mkdir(dir, 0700) < 0 && errno != EEXIST)
            module_fail_errno("Failed to create directory %s", dir);
        if (path_set_mode(path_real(dir), 0700) < 0)
            module_fail_errno("chmod failed on %s", dir);
        passwd_chown(path_real(dir), user);
    }
    path_make_dirs(dir, NULL);
    passwd_write_for(user, path, contents, 0600);
}

static void run(void)
{
    const struct key *keys = wanted_keys();
    char **user = account_named(USERS, arg_str("user"));
    const char *path = arg_str("path");

    task.before_report = tool_trim_failure;
    if (!user && task.check_mode && !path)
        module_fail(
            "Either user must exist or you must provide full path to key file in check mode");
    if (!user && !task.check_mode)
        module_fail("Failed to lookup user %s: there is none", arg_str("user"));
    if (!path)
        path = path_join(user[ACCOUNT_HOME], ".ssh/authorized_keys");
    if (user)
        passwd_check_links(path, user);
    if (arg_bool("follow"))
        path = path_real(path);
    struct text before = text_read(path);
    struct lines lines = lines_split(before, "\n");
    bool changed = remove_unwanted(&lines, keys);
    changed |= arg_is("state", "present") && add_missing(&lines, keys);
    if (changed && module_may_change() && user)
        save(path, user, lines_join(&lines));
    if (changed)
        text_report_diff(path, before, lines_join(&lines));
    if (json_object_update(task.result, task.params) < 0)
        pool_exhausted();
    put_str(task.result, "keyfile", path);
    attrs_report();
}

const struct native_module authorized_key_module = {
    .name = "authorized_key",
    .collection = "ansible.posix",
    .summary = "Add or remove a user's authorized SSH keys",
    .options = options,
    .run = run,
};
