/* include_vars: reads a file of variables, or a folder of them. Their templates stay unevaluated.
 */
#include "action/files.h"
#include "action/registry.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "config/config.h"
#include "data/json_merge.h"
#include "data/loader.h"
#include "template/template.h"

struct inclusion {
    struct mb_action_context *context;
    json_t *variables;
    struct mb_strv files, extensions, ignored;
    const char *matching;
    uint64_t depth; /* 0 for any */
    bool skip_other_extensions, has_secrets;
};

static int read_file(struct inclusion *inclusion, const char *path, struct mb_error *err)
{
    struct mb_data_loader *loader = mb_config_loader(inclusion->context->runtime->config);
    size_t vaults_before = loader->vaults_loaded;
    json_auto_t *variables = mb_load_yaml(loader, path, NULL, err);

    if (!variables)
        return -1;
    inclusion->has_secrets |= loader->vaults_loaded != vaults_before;
    if (!json_is_object(variables) && !json_is_null(variables))
        return mb_fail(err, MB_ERR_INPUT, "%s must hold a mapping of variables, not %s", path,
                       mb_json_kind(variables));
    mb_strv_add(&inclusion->files, path);
    if (json_is_object(variables) && json_object_update(inclusion->variables, variables) < 0)
        return mb_fail_memory(err);
    return 0;
}

/* Patterns are Python's regular expressions, so the Jinja helper tries them. Returns 1, 0 or -1. */
static mb_waits int matches(const struct inclusion *inclusion, const char *name,
                            const char *pattern, const char *suffix, struct mb_error *err)
{
    mb_auto_scope struct mb_scope *scope = mb_scope_child(inclusion->context->task->scope);
    json_auto_t *test = mb_json_string("file is search(pattern)");

    mb_scope_set(scope, "file", mb_json_string(name));
    mb_scope_set(scope, "pattern", mb_json_format("%s%s", pattern, suffix));
    return test ? mb_template_condition(scope, test, NULL, err) : mb_fail_memory(err);
}

static mb_waits int is_wanted(const struct inclusion *inclusion, const char *name,
                              struct mb_error *err)
{
    int wanted = inclusion->matching ? matches(inclusion, name, inclusion->matching, "", err) : 1;

    for (size_t i = 0; wanted > 0 && i < inclusion->ignored.count; i++) {
        int ignored = matches(inclusion, name, inclusion->ignored.items[i], "$", err);
        wanted = ignored < 0 ? -1 : !ignored;
    }
    return wanted;
}

static mb_waits int consider_file(struct inclusion *inclusion, const char *path,
                                  struct mb_error *err)
{
    const char *dot = strrchr(mb_basename(path), '.');
    int wanted = is_wanted(inclusion, mb_basename(path), err);

    if (wanted <= 0)
        return wanted;
    if (mb_strv_has(&inclusion->extensions, dot ? dot + 1 : ""))
        return read_file(inclusion, path, err);
    if (inclusion->skip_other_extensions)
        return 0;
    return mb_fail(err, MB_ERR_INPUT,
                   "%s does not have a valid extension; set ignore_unknown_extensions to pass "
                   "over it",
                   path);
}

/* A folder's files come before its folders, each in order of name. */
static mb_waits int read_folder(struct inclusion *inclusion, const char *dir, unsigned level,
                                struct mb_error *err)
{
    mb_auto_strv struct mb_strv names = {0}, folders = {0};

    if (level > MB_MAX_INCLUDE_DEPTH)
        return mb_fail(err, MB_ERR_LIMIT, "folders are nested deeper than the limit of %d: %s",
                       MB_MAX_INCLUDE_DEPTH, dir);
    if (mb_list_dir(dir, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        mb_auto_free char *path = mb_path_join(dir, names.items[i]);
        if (!path || mb_is_dir(path))
            mb_strv_adopt(&folders, mb_take(&path));
        else if (consider_file(inclusion, path, err) < 0)
            return -1;
    }
    for (size_t i = 0; i < folders.count && level != inclusion->depth; i++)
        if (read_folder(inclusion, folders.items[i], level + 1, err) < 0)
            return -1;
    return mb_strv_check(&folders, err);
}

/* A list, or words in a string. */
static int read_words(const json_t *value, struct mb_strv *words, struct mb_error *err)
{
    if (mb_json_is_string(value))
        mb_strv_split(words, json_string_value(value), " ");
    for (size_t i = 0; i < json_array_size(value); i++) {
        mb_auto_buf struct mb_buf word = {0};
        mb_json_add_str(&word, json_array_get(value, i));
        mb_strv_adopt(words, mb_buf_take(&word));
    }
    return mb_strv_check(words, err);
}

static int read_folder_options(struct inclusion *inclusion, struct mb_error *err)
{
    const json_t *extensions = json_object_get(inclusion->context->args, "extensions");
    const char *depth = mb_action_text(inclusion->context, "depth");

    inclusion->matching = mb_action_text(inclusion->context, "files_matching");
    if (depth && !mb_parse_unsigned(depth, INT32_MAX, &inclusion->depth))
        return mb_fail(err, MB_ERR_INPUT, "depth must be a whole number");
    if (!extensions)
        mb_strv_split(&inclusion->extensions, "yaml yml json", " ");
    if (read_words(extensions, &inclusion->extensions, err) < 0 ||
        read_words(json_object_get(inclusion->context->args, "ignore_files"), &inclusion->ignored,
                   err) < 0)
        return -1;
    return mb_action_bool(inclusion->context, "ignore_unknown_extensions",
                          &inclusion->skip_other_extensions, err);
}

static mb_waits int read_source(struct inclusion *inclusion, struct mb_error *err)
{
    const char *dir = mb_action_text(inclusion->context, "dir"),
               *file = mb_action_text(inclusion->context, "file");

    if (!file)
        file = mb_action_text(inclusion->context, "_raw_params");
    if (!dir && (!file || !*file))
        return mb_fail(err, MB_ERR_INPUT, "Could not find file: include_vars was given no name");
    if (dir && file)
        return mb_fail(err, MB_ERR_INPUT, "include_vars takes either a file or a dir");
    /* A folded scalar ends with a newline. */
    mb_auto_free char *name = strdup(dir ? dir : file);
    if (!name)
        return mb_fail_memory(err);
    mb_auto_free char *path = mb_find_local(inclusion->context, "vars", mb_trim(name), err);
    if (!path)
        return -1;
    if (file)
        return read_file(inclusion, path, err);
    return read_folder_options(inclusion, err) < 0 ? -1 : read_folder(inclusion, path, 1, err);
}

/* Lays each mapping among `variables` over the value that its name has now. */
static mb_waits int merge_with_known(const struct mb_scope *scope, json_t *variables,
                                     struct mb_error *err)
{
    const char *name;
    json_t *value;

    json_object_foreach(variables, name, value) {
        if (!json_is_object(value) || !mb_scope_has(scope, name))
            continue;

        json_auto_t *known = mb_template_variable(scope, name, err);
        if (!known)
            return -1;
        if (!json_is_object(known))
            continue;

        json_auto_t *merged = mb_json_as_literal(known);
        if (!merged || mb_json_combine(merged, value, true) < 0 ||
            json_object_set_nocheck(variables, name, merged) < 0)
            return mb_fail_memory(err);
    }
    return 0;
}

static void free_inclusion(struct inclusion *inclusion)
{
    json_decref(inclusion->variables);
    mb_strv_free(&inclusion->files);
    mb_strv_free(&inclusion->extensions);
    mb_strv_free(&inclusion->ignored);
}

static mb_waits json_t *run(struct mb_action_context *context, struct mb_error *err)
{
    __attribute__((cleanup(free_inclusion))) struct inclusion inclusion = {.context = context};
    const char *name = mb_action_text(context, "name");
    const char *behaviour = mb_action_text(context, "hash_behaviour");

    if (behaviour && !mb_streq(behaviour, "replace") && !mb_streq(behaviour, "merge"))
        return mb_fail_null(err, MB_ERR_INPUT, "hash_behaviour must be replace or merge");
    if (!(inclusion.variables = json_object()))
        return mb_fail_memory_null(err);
    if (read_source(&inclusion, err) < 0)
        return mb_json_pack(err, "{sb so so s{} s[]}", "failed", true, "msg",
                            mb_json_string(err->message), "message", mb_json_string(err->message),
                            "ansible_facts", "ansible_included_var_files");

    context->result->no_log = inclusion.has_secrets;
    json_t *variables = context->result->variables =
        name ? json_object() : json_incref(inclusion.variables);
    if (name && mb_json_set(variables, name, json_incref(inclusion.variables)) < 0)
        return mb_fail_memory_null(err);
    if (mb_streq(behaviour, "merge") && merge_with_known(context->task->scope, variables, err) < 0)
        return NULL;
    return mb_json_pack(err, "{sOso}", "ansible_facts", variables, "ansible_included_var_files",
                        mb_json_from_strv(&inclusion.files));
}

const struct mb_action mb_action_include_vars = {
    .run = run,
    .contacts_no_host = true,
    .options = (const char *const[]){"_raw_params", "file", "name", "dir", "depth",
                                     "files_matching", "ignore_files", "extensions",
                                     "ignore_unknown_extensions", "hash_behaviour", NULL},
};
