/* Any text as an inventory file. If it is accepted, `all` must hold each host once. */
#include "fuzz/fuzz.h"

#include "config/config.h"
#include "data/textfile.h"
#include "inventory/sources/readers.h"

/* Ranges may give a million hosts, which is slow and shows nothing new. */
static bool has_large_ranges(const char *text)
{
    size_t weight = 0;

    for (; (text = strchr(text, ':')); text++)
        weight += strspn(text + 1, "0123456789");
    return weight > 8;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct mb_error err;
    mb_auto_buf struct mb_buf text = {0};
    mb_auto_hosts struct mb_hosts hosts = {0};
    struct mb_config *config = mb_config_new(&err);
    struct mb_inventory *inventory = config ? mb_inventory_new(config, NULL, &err) : NULL;

    mb_buf_add(&text, data, size);
    if (inventory && text.len && mb_clean_text(&text, "hosts", &err) == 0 &&
        !has_large_ranges(text.data) && mb_inventory_begin(inventory, "/hosts", false, &err) == 0 &&
        mb_inventory_read_text(inventory, text.data, "hosts", &err) == 0) {
        if (mb_inventory_finish(inventory, &err) < 0 || !mb_inventory_groups(inventory, &err) ||
            mb_inventory_select(inventory, "all[0:]", &hosts, &err) < 0 ||
            mb_inventory_read_vars(inventory, &hosts, &err) < 0)
            abort();
        if (!mb_listed_host(inventory, "all[0:]") && hosts.count != mb_inventory_listed(inventory))
            abort();
    }
    mb_inventory_free(inventory);
    mb_config_free(config);
    return 0;
}
