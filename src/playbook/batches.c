#include "playbook/batches.h"

#include "base/file.h"
#include "playbook/keywords.h"

static int compare_names(const void *a, const void *b)
{
    return strcmp(mb_host_name(*(struct mb_host *const *)a),
                  mb_host_name(*(struct mb_host *const *)b));
}

static void swap(struct mb_hosts *hosts, size_t a, size_t b)
{
    struct mb_host *host = hosts->items[a];

    hosts->items[a] = hosts->items[b];
    hosts->items[b] = host;
}

static int shuffle(struct mb_hosts *hosts, struct mb_error *err)
{
    unsigned short state[3];

    if (mb_random_bytes(state, sizeof state, err) < 0)
        return -1;
    for (size_t left = hosts->count; left > 1; left--)
        swap(hosts, left - 1, (size_t)nrand48(state) % left);
    return 0;
}

int mb_order_hosts(struct mb_hosts *hosts, const json_t *order, struct mb_error *err)
{
    const char *name = mb_json_is_string(order) ? json_string_value(order) : "";
    const char *reversed = mb_after(name, "reverse_");
    const char *base = reversed ? reversed : name;

    if (mb_streq(name, "shuffle"))
        return shuffle(hosts, err);
    if (!mb_streq(base, "sorted") && !mb_streq(base, "inventory"))
        return mb_fail(err, MB_ERR_INPUT,
                       "'order' must be inventory, reverse_inventory, sorted, reverse_sorted or "
                       "shuffle");
    if (mb_streq(base, "sorted") && hosts->count > 1)
        qsort(hosts->items, hosts->count, sizeof(struct mb_host *), compare_names);
    for (size_t i = 0; reversed && i < hosts->count / 2; i++)
        swap(hosts, i, hosts->count - 1 - i);
    return 0;
}

int mb_batch_size(json_t *serial, size_t index, size_t total, size_t *size, struct mb_error *err)
{
    size_t count = mb_listed_count(serial);
    bool is_percentage;
    double number;

    *size = total;
    if (count == 0)
        return 0;
    /* The last size repeats. */
    if (mb_read_share(mb_listed_get(serial, index < count ? index : count - 1), "serial", &number,
                      &is_percentage, err) < 0)
        return -1;
    if (is_percentage) {
        number = number * (double)total / 100;
        *size = number >= 1 ? (size_t)number : 1;
    } else if (number >= 1) {
        *size = (size_t)number;
    }
    return 0;
}
