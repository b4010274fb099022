#include "module/finder_internal.h"

#include "base/file.h"

/* What a lookup came to. Failures are kept too: advice on a wrong name is slow to work out. */
struct answer {
    struct mb_module module;
    struct mb_error error; /* MB_OK if the module was found */
};

static void destroy_answer(void *item)
{
    struct answer *answer = item;

    free(answer->module.name);
    free(answer->module.path);
    free(answer->module.action);
    free(answer->module.fqn);
    free(answer);
}

static bool copy_list(struct mb_strv *to, const struct mb_strv *from)
{
    if (from)
        mb_strv_add_all(to, from);
    return !to->failed;
}

struct mb_finder *mb_finder_new(const struct mb_finder_settings *settings, struct mb_error *err)
{
    struct mb_finder *finder = calloc(1, sizeof *finder);

    if (finder && (finder->warned = json_object()) &&
        (!settings->ansible_root || (finder->ansible_root = strdup(settings->ansible_root))) &&
        copy_list(&finder->option_dirs, settings->option_dirs) &&
        copy_list(&finder->loose[MB_PLUGIN_MODULE], settings->module_dirs) &&
        copy_list(&finder->loose[MB_PLUGIN_ACTION], settings->action_dirs) &&
        copy_list(&finder->loose[MB_PLUGIN_MODULE_UTILS], settings->module_utils_dirs) &&
        copy_list(&finder->collection_dirs, settings->collection_dirs)) {
        finder->log = settings->log;
        finder->skip_site_collections = settings->skip_site_collections;
        if (mb_filters_read(finder, settings->filters_file, err) == 0)
            return finder;
    } else {
        mb_fail_memory(err);
    }
    mb_finder_free(finder);
    return NULL;
}

void mb_finder_free(struct mb_finder *finder)
{
    if (!finder)
        return;
    mb_table_free(&finder->answers, destroy_answer);
    mb_search_paths_free(&finder->paths);
    mb_sources_free(&finder->sources);
    mb_routing_free(&finder->routing);
    json_decref(finder->warned);
    mb_installation_free(finder->ansible);
    mb_strv_free(&finder->option_dirs);
    for (int kind = 0; kind < MB_PLUGIN_KINDS; kind++)
        mb_strv_free(&finder->loose[kind]);
    mb_strv_free(&finder->collection_dirs);
    mb_strv_free(&finder->rejected);
    free(finder->ansible_root);
    free(finder);
}

const struct mb_installation *mb_finder_installation(struct mb_finder *finder, struct mb_error *err)
{
    if (!finder->ansible && finder->ansible_error.code == MB_OK)
        finder->ansible = mb_installation_find(finder->ansible_root, &finder->ansible_error);
    if (!finder->ansible)
        *err = finder->ansible_error;
    return finder->ansible;
}

static int resolve(struct mb_finder *finder, struct mb_module *module, const char *name,
                   const struct mb_strv *dirs, const struct mb_strv *collections,
                   struct mb_error *err)
{
    if (strchr(name, '/'))
        return mb_resolve_path(finder, module, name, dirs, err);
    if (!(module->paths = mb_search_paths_for(finder, dirs, NULL, err)))
        return -1;
    if (mb_resolve_name(finder, module, name, collections, err) == 0)
        return 0;
    /* Only with an extension: a stray file called `copy` must not stand in for a missing module. */
    bool names_file = err->code == MB_ERR_NOT_FOUND && strchr(name, '.') && mb_is_file(name);
    return names_file ? mb_resolve_path(finder, module, name, dirs, err) : -1;
}

static void add_to_key(struct mb_buf *key, const struct mb_strv *list)
{
    mb_buf_add_char(key, '\n');
    for (size_t i = 0; list && i < list->count; i++) {
        mb_buf_add_str(key, list->items[i]);
        mb_buf_add_char(key, '\1');
    }
}

const struct mb_module *mb_find_module(struct mb_finder *finder, const char *name,
                                       const struct mb_strv *dirs,
                                       const struct mb_strv *collections, struct mb_error *err)
{
    mb_auto_buf struct mb_buf key = {0};

    mb_buf_add_str(&key, name);
    add_to_key(&key, dirs);
    add_to_key(&key, collections);
    if (mb_buf_check(&key, err) < 0)
        return NULL;
    struct answer *answer = mb_table_get(&finder->answers, key.data);
    if (!answer) {
        answer = mb_table_adopt(&finder->answers, key.data, calloc(1, sizeof *answer),
                                destroy_answer, err);
        if (!answer)
            return NULL;
        if (mb_filters_check(finder, name, err) < 0 ||
            resolve(finder, &answer->module, name, dirs, collections, err) < 0 ||
            mb_filters_check(finder, answer->module.name, err) < 0)
            answer->error = *err;
    }
    if (answer->error.code == MB_OK)
        return &answer->module;
    *err = answer->error;
    return NULL;
}
