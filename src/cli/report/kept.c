#include "cli/report/kept.h"

#include "cli/terminal/output.h"

#include <stdio.h>

#define ROW "%-15s %-24s %-20s %-8s %4s  %s\n"

static void format_age(char *text, size_t size, const json_t *age)
{
    static const struct {
        char letter;
        json_int_t seconds;
    } units[] = {{'d', 86400}, {'h', 3600}, {'m', 60}, {'s', 1}};
    json_int_t seconds = json_integer_value(age);
    size_t unit = 0;

    while (unit + 1 < MB_COUNT(units) && seconds < units[unit].seconds)
        unit++;
    if (json_is_integer(age))
        snprintf(text, size, "%" JSON_INTEGER_FORMAT "%c", seconds / units[unit].seconds,
                 units[unit].letter);
    else
        snprintf(text, size, "-");
}

static const char *cell(const json_t *entry, const char *key)
{
    const char *text = mb_json_get_string(entry, key);

    return text ? text : "-";
}

size_t cli_list_kept(const char *host, const json_t *value, bool is_first)
{
    const json_t *kept = json_object_get(value, "kept"), *entry;
    char age[32];
    size_t i;

    if (is_first && json_array_size(kept))
        cli_print(CLI_PLAIN, ROW, "HOST", "TASK", "MODULE", "USER", "AGE", "PATH");
    json_array_foreach(kept, i, entry) {
        format_age(age, sizeof age, json_object_get(entry, "age"));
        cli_print(CLI_PLAIN, ROW, host, cell(entry, "task"), cell(entry, "module"),
                  cell(entry, "user"), age, cell(entry, "path"));
    }
    return json_array_size(kept);
}
