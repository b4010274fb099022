#include "template/internal.h"

struct mb_templar *mb_templar_new(const struct mb_templar_options *options)
{
    mb_auto_free struct mb_templar *templar = calloc(1, sizeof *templar);
    struct mb_error ignored;

    if (!templar || mb_random_token(templar->marker_key, &ignored) < 0)
        return NULL;
    if (options)
        templar->options = *options;
    templar->helper.fd = -1;
    return mb_take(&templar);
}

void mb_templar_free(struct mb_templar *templar)
{
    if (!templar)
        return;
    mb_helper_stop(&templar->helper);
    mb_strv_free(&templar->plugin_dirs);
    free(templar);
}

int mb_templar_add_plugins(struct mb_templar *templar, const char *dir, struct mb_error *err)
{
    if (!mb_strv_has(&templar->plugin_dirs, dir))
        mb_strv_add(&templar->plugin_dirs, dir);
    return mb_strv_check(&templar->plugin_dirs, err);
}

int mb_templar_check(const struct mb_templar *templar, struct mb_error *err)
{
    if (templar->options.interrupted && *templar->options.interrupted)
        return mb_fail(err, MB_ERR_SYSTEM, "the run was stopped before a template could finish");
    return 0;
}
