#include "native/accounts.h"

#include "base/limits.h"
#include "base/text.h"
#include "native/child.h"

#include <inttypes.h>

/* The highest id means "leave it as it is" to chown(). */
#define MAX_ID (UINT32_MAX - 1)

static char **split_entry(const char *line, size_t len)
{
    char **fields = pool_adopt(calloc(ACCOUNT_FIELDS, sizeof *fields));
    char *rest = pool_copy(line, len);

    for (size_t i = 0; i < ACCOUNT_FIELDS; i++) {
        fields[i] = rest;
        rest += strcspn(rest, ":");
        if (*rest)
            *rest++ = '\0';
    }
    return fields;
}

/* With no `key`, the first entry. */
static char **search(const char *text, enum account_field field, const char *key)
{
    while (text && *(text += strspn(text, " \t\n"))) {
        size_t mark = pool_mark(), len = strcspn(text, "\n");
        char **fields = split_entry(text, len);
        uint64_t id;
        /* Lines that start with + or - pull in a directory service, which is getent's job. */
        if (!strchr("#+-", *text) && mb_parse_unsigned(fields[ACCOUNT_ID], MAX_ID, &id) &&
            (!key || mb_streq(fields[field], key)))
            return fields;
        pool_release(mark);
        text += len;
    }
    return NULL;
}

static const char *const database_names[] = {[USERS] = "passwd", [GROUPS] = "group"};

static char **search_file(enum account_database database, enum account_field field, const char *key)
{
    mb_auto_buf struct mb_buf text = {0};
    struct mb_error ignored;

    mb_read_file(pool_format("/etc/%s", database_names[database]), MB_MAX_TEXT_FILE, &text,
                 &ignored);
    return search(text.data, field, key);
}

static char **look_up(enum account_database database, enum account_field field, const char *key)
{
    const char *argv[] = {"getent", database_names[database], key, NULL};
    char **entry = search_file(database, field, key);

    if (entry || !*key || *key == '-')
        return entry;
    /* A directory service may answer with another spelling of the name. */
    return search(child_output(argv), field, NULL);
}

char **account_in_file(enum account_database database, const char *name)
{
    return search_file(database, ACCOUNT_NAME, name);
}

char **account_named(enum account_database database, const char *name)
{
    return look_up(database, ACCOUNT_NAME, name);
}

char **account_numbered(enum account_database database, uint32_t id)
{
    return look_up(database, ACCOUNT_ID, pool_format("%" PRIu32, id));
}

bool account_id(enum account_database database, const char *name, uint32_t *id)
{
    uint64_t number;

    if (!mb_parse_unsigned(name, MAX_ID, &number)) {
        char **entry = account_named(database, name);
        if (!entry || !mb_parse_unsigned(entry[ACCOUNT_ID], MAX_ID, &number))
            return false;
    }
    *id = (uint32_t)number;
    return true;
}
