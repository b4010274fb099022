#include "executor/facts.h"

#include "action/target.h"
#include "base/log.h"
#include "base/text.h"

/* Beside those that steer a connection: what the inventory defines, which lies below facts, and
 * what would name a file on the controller. */
static bool is_reserved(const char *name)
{
    static const char *const names[] = {
        "ansible_facts", "ansible_package_use", "group_names", "groups", "role_path", NULL,
    };

    return mb_steers_target(name) || mb_after(name, "inventory_") || mb_one_of(name, names);
}

static int learn_one(struct mb_host_state *state, const char *name, json_t *value)
{
    const char *bare = mb_after(name, "ansible_");
    int failed = mb_json_set(state->injected_facts, name, json_incref(value));

    if (bare)
        failed |= mb_json_set(state->prefixed_facts, name, json_incref(value));
    if (!bare || mb_streq(bare, "local"))
        bare = name;
    return failed | mb_json_set(state->facts, bare, json_incref(value));
}

int mb_facts_learn(struct mb_host_state *state, json_t *facts, const struct mb_log *log,
                   struct mb_error *err)
{
    mb_auto_buf struct mb_buf dropped = {0};
    const char *name;
    json_t *value;

    json_object_foreach(facts, name, value) {
        if (!is_reserved(name)) {
            if (learn_one(state, name, value) < 0)
                return mb_fail_memory(err);
        } else if (dropped.len < 200) {
            mb_buf_printf(&dropped, "%s%.60s", dropped.len ? ", " : "", name);
        }
    }
    if (dropped.len)
        mb_log(log, MB_LOG_WARNING, state->name, "ignoring facts that a host may not set: %s",
               mb_buf_str(&dropped));
    return 0;
}

int mb_facts_note_python(struct mb_host_state *state, const char *path)
{
    json_auto_t *value = mb_json_string(path);

    return learn_one(state, MB_DISCOVERED_PYTHON, value);
}

void mb_facts_clear(struct mb_host_state *state)
{
    json_object_clear(state->facts);
    json_object_clear(state->injected_facts);
    json_object_clear(state->prefixed_facts);
    state->gathered = false;
}
