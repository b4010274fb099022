/* Any text as a host pattern. No host may be selected twice. */
#include "fuzz/fuzz.h"

#include "config/config.h"
#include "inventory/sources/readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char ini[] = "solo\n::1\n[web]\nweb[1:3].example\n[db]\ndb1\nweb2.example\n[empty]\n"
                 "[prod:children]\nweb\ndb\n";
    struct mb_error err;
    mb_auto_free char *pattern = strndup((const char *)data, size);
    mb_auto_hosts struct mb_hosts hosts = {0};
    struct mb_config *config = mb_config_new(&err);
    struct mb_inventory *inventory = mb_inventory_new(config, NULL, &err);

    if (mb_inventory_begin(inventory, "/hosts", false, &err) < 0 ||
        mb_inventory_read_ini(inventory, ini, "hosts", &err) < 0 ||
        mb_inventory_finish(inventory, &err) < 0)
        abort();
    if (mb_inventory_select(inventory, pattern, &hosts, &err) == 0)
        for (size_t i = 0; i < hosts.count; i++)
            for (size_t j = 0; j < i; j++)
                if (hosts.items[i] == hosts.items[j])
                    abort();
    mb_inventory_free(inventory);
    mb_config_free(config);
    return 0;
}
