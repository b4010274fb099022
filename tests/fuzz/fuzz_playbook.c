/* Any text loads as a playbook, or is refused with a reason. */
#include "fuzz/fuzz.h"
#include "in_coroutine.h"

#include "config/config.h"
#include "inventory/inventory.h"
#include "strategy/playbook_executor.h"
#include "template/templar.h"

#include <stdlib.h>

static bool loops_over_plugin(const uint8_t *data, size_t size)
{
    const uint8_t *end = data + size;

    for (const uint8_t *at = data; (at = memmem(at, (size_t)(end - at), "with_", 5)); at++)
        if (end - at < 12 || memcmp(at, "with_items: ", 12) != 0)
            return true;
    return false;
}

/* An input must not reach this machine's files, which takes an absolute path, a home or "..", or
 * start Jinja, which takes a template in the name of an import, or a loop over a lookup. */
static bool stays_inside(const uint8_t *data, size_t size)
{
    bool has_template =
        memmem(data, size, "{{", 2) || memmem(data, size, "{%", 2) || memmem(data, size, "{#", 2);
    bool evaluates = memmem(data, size, "import_", 7) || memmem(data, size, "role", 4) ||
                     memmem(data, size, "gather_facts", 12) || memmem(data, size, "force_", 6);

    return !memchr(data, '/', size) && !memchr(data, '~', size) && !memchr(data, '\\', size) &&
           !memchr(data, '\0', size) && !memmem(data, size, "..", 2) &&
           !loops_over_plugin(data, size) && !(has_template && evaluates);
}

static void load(struct mb_scheduler *scheduler, const void *source)
{
    mb_auto_strv struct mb_strv sources = {0};
    mb_auto_strv struct mb_strv refusals = {0};
    struct mb_error err;

    mb_strv_add(&sources, "a,");

    struct mb_config *config = mb_config_new(&err);
    struct mb_run_options options = {
        .config = config,
        .inventory =
            mb_inventory_load(config, &(struct mb_inventory_options){.sources = &sources}, &err),
        .templar = mb_templar_new(&(struct mb_templar_options){.python.scheduler = scheduler}),
    };
    struct mb_playbook *playbook = mb_playbook_new(&options, NULL, NULL, &err);

    if (mb_playbook_load_text(playbook, "/nonexistent/site.yml", json_string_value(source),
                              json_string_length(source), &refusals, &err) < 0)
        abort();
    for (size_t i = 0; i < refusals.count; i++)
        if (!strchr(refusals.items[i], ':'))
            abort();
    mb_playbook_free(playbook);
    mb_templar_free(options.templar);
    mb_inventory_free(options.inventory);
    mb_config_free(config);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_auto_t *source = mb_json_bytes((const char *)data, size);

    if (stays_inside(data, size))
        in_coroutine(load, source);
    return 0;
}
