#include "template/internal.h"

#include "base/text.h"

/* A folder that cannot be listed has none. */
static void note_lookups(struct mb_templar *templar, const char *dir)
{
    mb_auto_strv struct mb_strv files = {0};
    struct mb_error ignored;

    mb_list_dir(dir, &files, &ignored);
    for (size_t i = 0; i < files.count; i++)
        if (mb_ends_with(files.items[i], ".py"))
            mb_strv_adopt(&templar->own_lookups,
                          strndup(files.items[i], strlen(files.items[i]) - strlen(".py")));
}

struct mb_templar *mb_templar_new(const struct mb_templar_options *options)
{
    mb_auto_free struct mb_templar *templar = calloc(1, sizeof *templar);
    struct mb_error ignored;

    if (!templar || mb_random_token(templar->marker_key, &ignored) < 0)
        return NULL;
    templar->warned = json_object();
    templar->kept_texts = json_object();
    templar->options = *options;
    if (!options->vault)
        templar->options.vault = &templar->no_secrets;
    mb_pool_init(&templar->pool);
    for (size_t i = 0; options->lookup_dirs && i < options->lookup_dirs->count; i++)
        note_lookups(templar, options->lookup_dirs->items[i]);
    if (!templar->warned || !templar->kept_texts)
        mb_templar_free(mb_take(&templar));
    return mb_take(&templar);
}

void mb_templar_free(struct mb_templar *templar)
{
    if (!templar)
        return;
    mb_pool_free(&templar->pool);
    mb_large_values_free(&templar->large);
    mb_strv_free(&templar->plugin_dirs);
    mb_strv_free(&templar->own_lookups);
    json_decref(templar->warned);
    json_decref(templar->kept_texts);
    free(templar);
}

const struct mb_strv *mb_templar_plugin_dirs(const struct mb_templar *templar)
{
    return &templar->plugin_dirs;
}

int mb_templar_add_plugins(struct mb_templar *templar, const char *dir, struct mb_error *err)
{
    if (mb_strv_has(&templar->plugin_dirs, dir))
        return 0;

    mb_auto_free char *lookups = mb_path_join(dir, "lookup_plugins");
    if (!lookups)
        return mb_fail_memory(err);
    note_lookups(templar, lookups);
    mb_strv_add(&templar->plugin_dirs, dir);
    return mb_strv_check(&templar->own_lookups, err) < 0
               ? -1
               : mb_strv_check(&templar->plugin_dirs, err);
}

void mb_templar_set_origins(struct mb_templar *templar, const struct mb_origins *origins)
{
    templar->origins = origins;
}

void mb_templar_warn(struct mb_templar *templar, const char *warning)
{
    if (!warning || json_object_get(templar->warned, warning))
        return;
    mb_json_set(templar->warned, warning, json_true());
    mb_log(templar->options.python.log, MB_LOG_WARNING, NULL, "%s", warning);
}

int mb_evaluation_begin(struct mb_evaluation *evaluation, const struct mb_scope *scope,
                        struct mb_error *err)
{
    if (mb_scope_check(scope, err) < 0)
        return -1;
    void **local = mb_coroutine_local(scope->templar->options.python.scheduler);
    if (!*local) {
        *evaluation = (struct mb_evaluation){.local = local, .timeout = scope->timeout};
        *local = evaluation;
    }
    return 0;
}

void mb_evaluation_end(struct mb_evaluation *evaluation)
{
    if (evaluation->local)
        *evaluation->local = NULL;
    json_decref(evaluation->texts_read);
    json_decref(evaluation->unevaluated);
}

struct mb_evaluation *mb_evaluation_of(const struct mb_scope *scope)
{
    return *mb_coroutine_local(scope->templar->options.python.scheduler);
}

int mb_evaluation_check(const struct mb_scope *scope, struct mb_error *err)
{
    if (mb_scheduler_cancelled(scope->templar->options.python.scheduler))
        return mb_fail(err, MB_ERR_SYSTEM, "the run was stopped before a template could finish");
    return 0;
}
