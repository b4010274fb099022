/* The facts of all hosts, in little memory.
 *
 * A fact is kept as JSON text, a tenth of the size of its values, until something reads it. Hosts
 * that report the same fact share it, and it serves as both `ansible_x` and `ansible_facts.x`.
 */
#ifndef MB_EXECUTOR_FACT_STORE_H
#define MB_EXECUTOR_FACT_STORE_H

#include "base/table.h"
#include "template/scope.h"

/* `{0}` is valid and empty. */
struct mb_fact_store {
    struct mb_table facts;
};

/* One host's. Set `store`, and leave the rest zero. */
struct mb_facts {
    struct mb_fact_store *store;
    struct mb_table by_key;    /* in ansible_facts */
    struct mb_table displaced; /* by name: `x` once `ansible_x` has taken its key, or the reverse */
};

/* Empty the hosts' facts first. */
void mb_fact_store_free(struct mb_fact_store *store);

/* With `is_held`, the caller keeps `value` anyway, so the store may as well. */
int mb_facts_put(struct mb_facts *facts, const char *name, json_t *value, bool is_held,
                 struct mb_error *err);
void mb_facts_empty(struct mb_facts *facts);

/* Views of a struct mb_facts. */
extern const struct mb_scope_view mb_facts_by_key;   /* ansible_facts */
extern const struct mb_scope_view mb_facts_by_name;  /* as variables of their own */
extern const struct mb_scope_view mb_prefixed_facts; /* those that start with ansible_ */

#endif
