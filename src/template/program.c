/* The Jinja helper's program, and starting it. */
#include "template/internal.h"

static const struct mb_helper_program program = {"the Jinja helper", "mb_main"};

mb_waits struct mb_jinja *mb_jinja_start(struct mb_templar *templar, struct mb_error *err)
{
    enum mb_rules rules = mb_templar_rules(templar);
    json_auto_t *greeting =
        json_pack("{so sb sb sb}", "marker_key", mb_json_string(templar->marker_key), "lenient",
                  rules != MB_RULES_2_20, "older_values", rules == MB_RULES_INSTALLED,
                  "jinja2_native", templar->options.jinja2_native);
    mb_auto_free struct mb_jinja *jinja = calloc(1, sizeof *jinja);

    if (!greeting || !jinja)
        return mb_fail_memory_null(err);
    mb_list_init(&jinja->node);
    if (mb_helper_start(&jinja->helper, &program, &templar->options.python, greeting, err) == 0)
        return mb_take(&jinja);
    if (err->code == MB_ERR_NOT_FOUND)
        mb_fail(err, MB_ERR_SYSTEM,
                "this template needs Python 3 with Jinja2 3 on the controller; install Ansible "
                "or python3-jinja2 (%s)",
                err->message);
    return NULL;
}

void mb_jinja_free(struct mb_jinja *jinja)
{
    mb_helper_stop(&jinja->helper);
    for (size_t i = 0; i < MB_TRAIL_SLOTS; i++)
        mb_trail_free(&jinja->trails[i]);
    free(jinja);
}
