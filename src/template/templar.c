#include "template/internal.h"

#include <math.h>

struct mb_templar *mb_templar_new(const struct mb_templar_options *options)
{
    mb_auto_free struct mb_templar *templar = calloc(1, sizeof *templar);
    struct mb_error ignored;

    if (!templar || mb_random_token(templar->marker_key, &ignored) < 0)
        return NULL;
    templar->options = *options;
    if (!options->vault)
        templar->options.vault = &templar->no_secrets;
    mb_pool_init(&templar->pool);
    return mb_take(&templar);
}

void mb_templar_free(struct mb_templar *templar)
{
    if (!templar)
        return;
    mb_pool_free(&templar->pool);
    mb_strv_free(&templar->plugin_dirs);
    free(templar);
}

int mb_templar_add_plugins(struct mb_templar *templar, const char *dir, struct mb_error *err)
{
    if (!mb_strv_has(&templar->plugin_dirs, dir))
        mb_strv_add(&templar->plugin_dirs, dir);
    return mb_strv_check(&templar->plugin_dirs, err);
}

int mb_evaluation_begin(struct mb_evaluation *evaluation, const struct mb_scope *scope,
                        struct mb_error *err)
{
    if (mb_scope_check(scope, err) < 0)
        return -1;
    void **local = mb_coroutine_local(scope->templar->options.python.scheduler);
    if (!*local) {
        *evaluation = (struct mb_evaluation){.local = local, .deadline_ms = INFINITY};
        *local = evaluation;
    }
    return 0;
}

void mb_evaluation_end(struct mb_evaluation *evaluation)
{
    if (evaluation->local)
        *evaluation->local = NULL;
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
