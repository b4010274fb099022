#include "payload/contents.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "data/textfile.h"
#include "format/explode.h"
#include "payload/packer.h"

#include <sys/stat.h>

#define ARGS_KEY "ANSIBLE_MODULE_ARGS"

bool mb_names_payload(const char *name)
{
    mb_auto_reader struct mb_reader reader = {0};
    struct mb_error err;

    if (!strchr(name, '/'))
        return false;
    /* A damaged payload must not be taken for a script. */
    if (mb_is_dir(name) || mb_ends_with(name, ".modball") ||
        mb_after(mb_basename(name), MB_ANSIBLE_PREFIX))
        return true;
    /* This is asked for each host, so the file of a plain module is not read. */
    return mb_ends_in_zip(name) && mb_reader_open(&reader, name, &err) == 0;
}

/* Not bytecode, nor what an editor or a crash has left. */
static bool is_code(const struct mb_contents *contents, const char *name)
{
    if (contents->style != MB_STYLE_PYTHON)
        return mb_streq(name, mb_json_get_string(contents->manifest, "file"));
    return (mb_after(name, "ansible/") || mb_after(name, "ansible_collections/")) &&
           mb_ends_with(name, ".py") && !strstr(name, "/.");
}

static struct mb_code_file *add_file(struct mb_contents *contents, const char *name,
                                     struct mb_error *err)
{
    if (contents->count == MB_MAX_MEMBERS)
        return mb_fail_null(err, MB_ERR_LIMIT, "it has more than %d files", MB_MAX_MEMBERS);
    if (!mb_grow(&contents->files, contents->count, sizeof *contents->files))
        return mb_fail_memory_null(err);

    struct mb_code_file *file = &contents->files[contents->count++];
    return (file->name = strdup(name)) ? file : mb_fail_memory_null(err);
}

/* Adds the code at or under `path`, whose member name starts at `name_at`. The manifest only picks
 * among the names that are found here. */
static int add_tree(struct mb_contents *contents, const char *path, size_t name_at,
                    struct mb_error *err)
{
    mb_auto_strv struct mb_strv names = {0};
    struct stat status;

    if (lstat(path, &status) < 0 || !S_ISDIR(status.st_mode)) {
        if (!is_code(contents, path + name_at))
            return 0;
        struct mb_code_file *file = add_file(contents, path + name_at, err);
        if (!file || !(file->path = mb_absolute_path(path, err)))
            return -1;
        return mb_read_file(path, MB_MAX_PAYLOAD, &file->text, err);
    }
    if (mb_list_dir(path, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        mb_auto_free char *child = mb_format("%s/%s", path, names.items[i]);
        if ((child ? add_tree(contents, child, name_at, err) : mb_fail_memory(err)) < 0)
            return -1;
    }
    return 0;
}

/* An empty `text` leaves *value NULL. */
static int parse_object(const struct mb_buf *text, const char *name, json_t **value,
                        struct mb_error *err)
{
    if (!text->len)
        return 0;
    if (!(*value = mb_json_parse(text->data, text->len, err)))
        return mb_fail_within(err, "%s is not valid JSON", name);
    return json_is_object(*value) ? 0
                                  : mb_fail(err, MB_ERR_INPUT, "%s must hold a JSON object", name);
}

static int read_object(const char *dir, const char *name, json_t **value, struct mb_error *err)
{
    mb_auto_free char *path = mb_path_join(dir, name);
    mb_auto_buf struct mb_buf text = {0};

    if (!path)
        return mb_fail_memory(err);
    if (mb_is_file(path) && mb_read_text(path, &text, err) < 0)
        return -1;
    return parse_object(&text, name, value, err);
}

static const struct mb_code_file *move_module_last(struct mb_contents *contents,
                                                   struct mb_error *err)
{
    const char *name = mb_json_get_string(contents->manifest, "file");

    for (size_t i = 0; i < contents->count; i++) {
        struct mb_code_file module = contents->files[i];
        if (!mb_streq(module.name, name))
            continue;
        memmove(&contents->files[i], &contents->files[i + 1],
                (contents->count - i - 1) * sizeof module);
        contents->files[contents->count - 1] = module;
        return &contents->files[contents->count - 1];
    }
    return mb_fail_null(err, MB_ERR_INPUT, "it lacks %s, the module", name ? name : "a file");
}

static int follow_shebang(struct mb_contents *contents, const struct mb_code_file *script,
                          struct mb_error *err)
{
    mb_auto_strv struct mb_strv words = {0};

    if (mb_read_shebang(&script->text, script->name, &words, err) < 0)
        return -1;

    json_t *now = mb_json_from_strv(&words);
    /* A line that has been edited beats what was chosen for the old one. */
    if (!json_equal(now, json_object_get(contents->manifest, "interpreter")))
        json_object_del(contents->envelope, "interpreter");
    return mb_json_set(contents->manifest, "interpreter", now) < 0 ? mb_fail_memory(err) : 0;
}

static int complete(struct mb_contents *contents, struct mb_error *err)
{
    if (contents->envelope && !json_is_object(json_object_get(contents->envelope, ARGS_KEY)))
        return mb_fail(err, MB_ERR_INPUT, MB_ARGS " must have the form {\"" ARGS_KEY "\": {...}}");
    if (contents->style == MB_STYLE_NATIVE)
        return 0;

    const struct mb_code_file *module = move_module_last(contents, err);
    if (!module)
        return -1;
    bool is_script = contents->style != MB_STYLE_PYTHON && contents->style != MB_STYLE_BINARY;
    return is_script ? follow_shebang(contents, module, err) : 0;
}

/* Takes over `manifest`, which may be NULL after a failure. */
static struct mb_contents *contents_for(json_t *manifest, struct mb_error *err)
{
    json_auto_t *owned = manifest;
    const char *name = mb_json_get_string(manifest, "style");
    enum mb_style style = MB_STYLE_PYTHON;

    if (!manifest)
        return NULL;
    while (style <= MB_STYLE_NATIVE && !mb_streq(name, mb_style_name(style)))
        style++;
    if (style > MB_STYLE_NATIVE)
        return mb_fail_null(err, MB_ERR_UNSUPPORTED, "modball cannot run a %s module", name);

    struct mb_contents *contents = malloc(sizeof *contents);
    if (!contents)
        return mb_fail_memory_null(err);
    *contents = (struct mb_contents){.style = style, .manifest = mb_take(&owned)};
    return contents;
}

json_t *mb_read_folder_manifest(const char *dir, struct mb_error *err)
{
    mb_auto_free char *path = mb_path_join(dir, MB_MANIFEST), *entry = mb_path_join(dir, MB_MAIN);
    mb_auto_buf struct mb_buf text = {0};

    if (!path || !entry)
        return mb_fail_memory_null(err);
    if (!mb_is_file(path) || !mb_is_file(entry))
        return mb_fail_null(err, MB_ERR_INPUT,
                            "not an exploded payload, which is a folder with " MB_MANIFEST
                            " and " MB_MAIN " in it; `modball explode FILE` makes one");
    return mb_read_text(path, &text, err) < 0 ? NULL : mb_manifest_parse(&text, err);
}

static struct mb_contents *read_folder(const char *dir, struct mb_error *err)
{
    static const char *const tops[] = {"ansible", "ansible_collections", "module"};
    mb_auto_contents struct mb_contents *contents =
        contents_for(mb_read_folder_manifest(dir, err), err);

    if (!contents || read_object(dir, MB_ARGS, &contents->envelope, err) < 0 ||
        read_object(dir, MB_EXPLODED_ENVIRONMENT, &contents->environment, err) < 0)
        return NULL;
    for (size_t i = 0; i < MB_COUNT(tops); i++) {
        mb_auto_free char *top = mb_format("%s/%s", dir, tops[i]);
        if ((top ? add_tree(contents, top, strlen(dir) + 1, err) : mb_fail_memory(err)) < 0)
            return NULL;
    }
    return complete(contents, err) < 0 ? NULL : mb_take(&contents);
}

struct mb_contents *mb_contents_of(const struct mb_reader *reader, struct mb_error *err)
{
    mb_auto_contents struct mb_contents *contents =
        contents_for(mb_allocated(json_deep_copy(reader->manifest), err), err);
    const struct mb_zip_member *member = mb_zip_find(&reader->zip, MB_ARGS);
    mb_auto_buf struct mb_buf args = {0};

    if (!contents || (member && mb_zip_read(member, &args, err) < 0) ||
        parse_object(member ? &args : &reader->args_beside, MB_ARGS, &contents->envelope, err) <
            0 ||
        parse_object(&reader->environment, "its environment", &contents->environment, err) < 0)
        return NULL;
    for (size_t i = 0; i < reader->zip.count; i++) {
        member = &reader->zip.members[i];
        if (!is_code(contents, member->name))
            continue;
        struct mb_code_file *file = add_file(contents, member->name, err);
        if (!file || mb_zip_read(member, &file->text, err) < 0)
            return NULL;
    }
    return complete(contents, err) < 0 ? NULL : mb_take(&contents);
}

struct mb_contents *mb_contents_read(const char *path, struct mb_error *err)
{
    mb_auto_reader struct mb_reader reader = {0};
    bool is_folder = mb_is_dir(path);

    if (!is_folder && mb_reader_open(&reader, path, err) < 0)
        return NULL;

    struct mb_contents *contents =
        is_folder ? read_folder(path, err) : mb_contents_of(&reader, err);
    if (!contents)
        mb_fail_within(err, "%s", path);
    return contents;
}

void mb_contents_free(void *item)
{
    struct mb_contents *contents = item;

    if (!contents)
        return;
    for (size_t i = 0; i < contents->count; i++) {
        free(contents->files[i].name);
        free(contents->files[i].path);
        mb_buf_free(&contents->files[i].text);
    }
    free(contents->files);
    json_decref(contents->manifest);
    json_decref(contents->envelope);
    json_decref(contents->environment);
    free(contents);
}

void mb_contents_free_indirect(struct mb_contents **contents)
{
    mb_contents_free(*contents);
}

/* Takes over `value`. A module fails on a key that its Ansible does not know. */
static int replace_if_known(json_t *args, const char *key, json_t *value)
{
    if (json_object_get(args, key))
        return mb_json_set(args, key, value);
    json_decref(value);
    return 0;
}

static int apply_invocation(json_t *args, const struct mb_invocation *with)
{
    int failed = replace_if_known(args, "_ansible_tmpdir", mb_json_string(with->tmpdir));

    failed |=
        replace_if_known(args, "_ansible_keep_remote_files", json_boolean(with->keep_remote_files));
    failed |= replace_if_known(args, "_ansible_tracebacks_for", json_pack("[s]", "error"));
    if (with->check_mode)
        failed |= mb_json_set(args, "_ansible_check_mode", json_true());
    if (with->diff)
        failed |= mb_json_set(args, "_ansible_diff", json_true());
    if (with->no_log)
        failed |= mb_json_set(args, "_ansible_no_log", json_true());
    return failed;
}

int mb_contents_write_args(const struct mb_contents *contents, json_t *changes,
                           const struct mb_invocation *with, struct mb_buf *out,
                           struct mb_error *err)
{
    if (!contents->envelope && !json_object_size(changes))
        return mb_fail(err, MB_ERR_INPUT,
                       "the payload holds no arguments (no_log); give them with -a");

    json_auto_t *envelope =
        contents->envelope ? json_deep_copy(contents->envelope) : json_pack("{s{}}", ARGS_KEY);
    json_t *args = json_object_get(envelope, ARGS_KEY);
    if (json_object_update(args, changes) < 0 || apply_invocation(args, with) < 0)
        return mb_fail_memory(err);
    mb_json_write(out, envelope, MB_JSON_U_ESCAPES);
    if (out->len > MB_MAX_ARGS)
        return mb_fail(err, MB_ERR_LIMIT, "the arguments are larger than the limit of %s",
                       mb_size_text(MB_MAX_ARGS));
    return mb_buf_check(out, err);
}
