/* Variables for another process, which reads them as it needs them: see mb_variables.py. */
#include "template/internal.h"

const char *mb_templar_marker_key(const struct mb_templar *templar)
{
    return templar->marker_key;
}

json_t *mb_walk_reply(const struct mb_scope *scope, const struct mb_walk *walk, json_t *value,
                      struct mb_error *err)
{
    return mb_json_pack(err, "[Ibo]", (json_int_t)walk->taken, walk->missing,
                        value ? value : mb_marker_from_error(scope->templar, err));
}

mb_waits json_t *mb_template_serve(const struct mb_scope *scope, const json_t *request,
                                   struct mb_error *err)
{
    const char *job = json_string_value(json_array_get(request, 0));
    struct mb_walk walk = {.path = json_array_get(request, 1),
                           .list_names = mb_streq(job, "names")};
    mb_auto_evaluation struct mb_evaluation evaluation = {0};

    if (mb_evaluation_begin(&evaluation, scope, err) < 0)
        return NULL;
    if (mb_streq(job, "is written"))
        return json_boolean(mb_is_written_variable(scope, json_string_value(walk.path)));
    if (!walk.list_names && !mb_streq(job, "get"))
        return mb_fail_null(err, MB_ERR_SYSTEM, "a plugin made an unknown request");

    json_t *value = mb_walk(scope, &walk, err);
    return walk.list_names ? value : mb_walk_reply(scope, &walk, value, err);
}
