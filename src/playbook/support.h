/* The values of keywords that Ansible takes and modball cannot honour. */
#ifndef MB_PLAYBOOK_SUPPORT_H
#define MB_PLAYBOOK_SUPPORT_H

#include "playbook/keywords.h"
#include "playbook/project.h"

/* MB_ERR_UNSUPPORTED if this run cannot honour the value. Null passes, as does a template. */
int mb_check_support(const struct mb_run_options *options, enum mb_keyword keyword,
                     const json_t *value, struct mb_error *err);

/* Whether a task must have the keyword's value checked when it is reached. */
bool mb_support_is_up_to_task(enum mb_keyword keyword);

/* The plain name of the strategy that a keyword or setting means: a constant, or NULL. */
const char *mb_strategy_named(const char *name, struct mb_error *err);

#endif
