/* The keywords of the playbook language: where each may stand, and what it holds. */
#ifndef MB_PLAYBOOK_KEYWORDS_H
#define MB_PLAYBOOK_KEYWORDS_H

#include "base/text.h"
#include "data/json.h"

enum mb_keyword_place {
    MB_ON_PLAY = 1 << 0,
    MB_ON_PLAYBOOK_IMPORT = 1 << 1,
    MB_ON_ROLE = 1 << 2,
    MB_ON_BLOCK = 1 << 3,
    MB_ON_TASK = 1 << 4,
    MB_ON_IMPORT = 1 << 5,  /* import_tasks, import_role */
    MB_ON_INCLUDE = 1 << 6, /* include_tasks, include_role */
    MB_ON_HANDLER = 1 << 7, /* together with MB_ON_TASK or MB_ON_INCLUDE */

    MB_ON_ANY_TASK = MB_ON_TASK | MB_ON_IMPORT | MB_ON_INCLUDE,
    MB_ON_WITHIN_PLAY = MB_ON_ROLE | MB_ON_BLOCK | MB_ON_TASK | MB_ON_IMPORT,
    MB_ON_INHERITED = MB_ON_WITHIN_PLAY | MB_ON_PLAY | MB_ON_PLAYBOOK_IMPORT,
};

enum mb_keyword {
#define KEYWORD(id, ...) MB_KW_##id,
#include "playbook/keywords.def"
#undef KEYWORD
    MB_KW_COUNT
};

const char *mb_keyword_name(enum mb_keyword keyword);
bool mb_keyword_allowed(enum mb_keyword keyword, unsigned place);

/* MB_KW_COUNT if no keyword has this name. */
enum mb_keyword mb_keyword_find(const char *name);

/* Offers the keywords that may stand in `place`. */
void mb_keyword_suggest(struct mb_suggestion *suggestion, unsigned place);

/* Checks a value as written, so far as that can be done without evaluating it. */
int mb_keyword_check(enum mb_keyword keyword, const json_t *value, struct mb_error *err);

/* These read an evaluated value. `what` names it in the error. */
int mb_read_boolean(const json_t *value, const char *what, bool *result, struct mb_error *err);
int mb_read_number(const json_t *value, const char *what, double *result, struct mb_error *err);

/* Like mb_read_number(), but a % may follow. */
int mb_read_share(const json_t *value, const char *what, double *result, bool *is_percentage,
                  struct mb_error *err);

/* Adds the text of a scalar, or of each scalar in a list. NULL and null add nothing. */
void mb_read_names(const json_t *value, struct mb_strv *names);

/* Many keywords take one value or a list. These two treat the one value as a list of one. */
size_t mb_listed_count(const json_t *value);
json_t *mb_listed_get(json_t *value, size_t index);

#endif
