#include "executor/fact_store.h"

#include "base/file.h"
#include "base/text.h"

#define PREFIX "ansible_"

struct fact {
    size_t holders;
    const char *name; /* within `text` */
    json_t *value;    /* NULL until it is read */
    char text[];      /* the JSON, a newline and the name */
};

static const char *key_of(const char *name)
{
    const char *bare = mb_after(name, PREFIX);

    return bare && !mb_streq(bare, "local") ? bare : name;
}

static void release(struct mb_fact_store *store, struct fact *fact)
{
    if (!fact || --fact->holders > 0)
        return;
    mb_table_remove(&store->facts, fact->text);
    json_decref(fact->value);
    free(fact);
}

static struct fact *add(struct mb_fact_store *store, const struct mb_buf *text, const char *name,
                        struct mb_error *err)
{
    struct fact *fact = calloc(1, sizeof *fact + text->len + 1);

    if (!fact)
        return mb_fail_memory_null(err);
    memcpy(fact->text, text->data, text->len);
    fact->name = fact->text + text->len - strlen(name);
    return mb_table_adopt(&store->facts, fact->text, fact, free, err);
}

static struct fact *hold(struct mb_fact_store *store, const char *name, const json_t *value,
                         struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};

    mb_json_write(&text, value, MB_JSON_TYPED_KEYS);
    mb_buf_add_char(&text, '\n');
    mb_buf_add_str(&text, name);
    if (mb_buf_check(&text, err) < 0)
        return NULL;

    struct fact *fact = mb_table_get(&store->facts, text.data);
    if (!fact && !(fact = add(store, &text, name, err)))
        return NULL;
    fact->holders++;
    return fact;
}

/* Hosts choose the names, and must not be able to make them collide. */
static int ready_tables(struct mb_facts *facts, struct mb_error *err)
{
    struct mb_table *all = &facts->store->facts;

    if (!all->borrows_names && mb_random_bytes(&all->seed, sizeof all->seed, err) < 0)
        return -1;
    all->borrows_names = facts->by_key.borrows_names = facts->displaced.borrows_names = true;
    facts->by_key.seed = facts->displaced.seed = all->seed;
    return 0;
}

/* Takes over `fact`, unless it fails. */
static int place(struct mb_facts *facts, struct fact *fact, struct mb_error *err)
{
    const char *key = key_of(fact->name);
    struct fact *old = mb_table_get(&facts->by_key, key);

    if (old && !mb_streq(old->name, fact->name)) {
        if (mb_table_set(&facts->displaced, old->name, old, err) < 0)
            return -1;
        old = mb_table_get(&facts->displaced, fact->name);
        mb_table_remove(&facts->displaced, fact->name);
    }
    /* This can fail only for a new key. */
    if (mb_table_set(&facts->by_key, key, fact, err) < 0)
        return -1;
    release(facts->store, old);
    return 0;
}

int mb_facts_put(struct mb_facts *facts, const char *name, json_t *value, bool is_held,
                 struct mb_error *err)
{
    struct fact *fact = ready_tables(facts, err) < 0 ? NULL : hold(facts->store, name, value, err);

    if (!fact || place(facts, fact, err) < 0) {
        release(facts->store, fact);
        return -1;
    }
    if (is_held && !fact->value)
        fact->value = json_incref(value);
    return 0;
}

static void empty_table(struct mb_fact_store *store, struct mb_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        release(store, table->entries[i].value);
    mb_table_free(table, NULL);
}

void mb_facts_empty(struct mb_facts *facts)
{
    empty_table(facts->store, &facts->by_key);
    empty_table(facts->store, &facts->displaced);
}

void mb_fact_store_free(struct mb_fact_store *store)
{
    mb_table_free(&store->facts, NULL);
}

static void *find_by_key(void *facts, const char *key)
{
    return mb_table_get(&((struct mb_facts *)facts)->by_key, key);
}

static void *find_by_name(void *facts, const char *name)
{
    struct fact *fact = find_by_key(facts, key_of(name));

    if (!fact || mb_streq(fact->name, name))
        return fact;
    return mb_table_get(&((struct mb_facts *)facts)->displaced, name);
}

static void *find_prefixed(void *facts, const char *name)
{
    return mb_after(name, PREFIX) ? find_by_name(facts, name) : NULL;
}

static const char *key_at(void *context, size_t index)
{
    const struct mb_facts *facts = context;

    return index < facts->by_key.count ? facts->by_key.entries[index].name : NULL;
}

static const char *name_at(void *context, size_t index)
{
    const struct mb_facts *facts = context;

    if (index < facts->by_key.count)
        return ((const struct fact *)facts->by_key.entries[index].value)->name;
    index -= facts->by_key.count;
    return index < facts->displaced.count ? facts->displaced.entries[index].name : NULL;
}

static json_t *read_fact(void *member, bool keep, struct mb_error *err)
{
    struct fact *fact = member;

    if (fact->value)
        return json_incref(fact->value);

    json_t *value = mb_json_parse(fact->text, (size_t)(fact->name - fact->text), err);
    if (keep)
        fact->value = json_incref(value);
    return value;
}

const struct mb_scope_view mb_facts_by_key = {find_by_key, key_at, read_fact};
const struct mb_scope_view mb_facts_by_name = {find_by_name, name_at, read_fact};
const struct mb_scope_view mb_prefixed_facts = {find_prefixed, name_at, read_fact};
