/* The Jinja helper's program, and starting it. */
#include "template/internal.h"

static const unsigned char main_py[] = {
#include "src/plugin/python/mb_main.py.inc"
};
static const unsigned char ansible_py[] = {
#include "src/plugin/python/mb_ansible.py.inc"
};
static const unsigned char caching_channel_py[] = {
#include "src/plugin/python/mb_caching_channel.py.inc"
};
static const unsigned char channel_py[] = {
#include "src/plugin/python/mb_channel.py.inc"
};
static const unsigned char environment_py[] = {
#include "src/plugin/python/mb_environment.py.inc"
};
static const unsigned char lookup_plugins_py[] = {
#include "src/plugin/python/mb_lookup_plugins.py.inc"
};
static const unsigned char lookups_py[] = {
#include "src/plugin/python/mb_lookups.py.inc"
};
static const unsigned char plugins_py[] = {
#include "src/plugin/python/mb_plugins.py.inc"
};
static const unsigned char rules_py[] = {
#include "src/plugin/python/mb_rules.py.inc"
};
static const unsigned char task_vars_py[] = {
#include "src/plugin/python/mb_task_vars.py.inc"
};
static const unsigned char values_py[] = {
#include "src/plugin/python/mb_values.py.inc"
};
static const unsigned char variables_py[] = {
#include "src/plugin/python/mb_variables.py.inc"
};

static const struct mb_python_module modules[] = {
    {"mb_main", main_py},
    {"mb_ansible", ansible_py},
    {"mb_caching_channel", caching_channel_py},
    {"mb_channel", channel_py},
    {"mb_environment", environment_py},
    {"mb_lookup_plugins", lookup_plugins_py},
    {"mb_lookups", lookups_py},
    {"mb_plugins", plugins_py},
    {"mb_rules", rules_py},
    {"mb_task_vars", task_vars_py},
    {"mb_values", values_py},
    {"mb_variables", variables_py},
};

static const struct mb_helper_program program = {"the Jinja helper", modules, MB_COUNT(modules)};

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
    free(jinja);
}
