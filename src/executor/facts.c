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

int mb_facts_add(struct mb_host_state *state, json_t *facts, const struct mb_log *log,
                 struct mb_error *err)
{
    mb_auto_buf struct mb_buf dropped = {0};
    const char *name;
    json_t *value;

    json_object_foreach(facts, name, value) {
        if (!is_reserved(name)) {
            if (mb_facts_put(&state->facts, name, value,
                             json_object_get(state->assigned, name) == value, err) < 0)
                return -1;
        } else if (dropped.len < 200) {
            mb_buf_printf(&dropped, "%s%.60s", dropped.len ? ", " : "", name);
        }
    }
    if (dropped.len)
        mb_log(log, MB_LOG_WARNING, state->name, "ignoring facts that a host may not set: %s",
               mb_buf_str(&dropped));
    return 0;
}

int mb_facts_note_python(struct mb_host_state *state, const char *path, struct mb_error *err)
{
    json_auto_t *value = mb_allocated(mb_json_string(path), err);

    return value ? mb_facts_put(&state->facts, MB_DISCOVERED_PYTHON, value, false, err) : -1;
}

void mb_facts_clear(struct mb_host_state *state)
{
    mb_facts_empty(&state->facts);
    state->gathered = false;
}
