/* Memory that nobody has to free. Every string that a function under native/ returns lives in this
 * pool, until the process ends or a loop gives back what one of its rounds took.
 */
#ifndef MB_NATIVE_POOL_H
#define MB_NATIVE_POOL_H

#include "data/json.h"

/* Takes over a heap block, and returns it. NULL counts as a failed allocation. */
void *pool_adopt(void *block);

/* Takes over a value likewise, and keeps it until the process ends. */
json_t *pool_json(json_t *value);

char *pool_format(const char *format, ...) MB_PRINTF(1, 2);
char *pool_copy(const char *text, size_t len);

/* These empty their argument. A list ends with NULL. */
char *pool_string(struct mb_buf *buf);
char **pool_list(struct mb_strv *list);

/* The non-empty runs of `text` between bytes of `separators`. NULL counts as empty text. */
char **pool_split(const char *text, const char *separators);

/* Whether `word` is among the `words`, which spaces separate. */
bool pool_has_word(const char *words, const char *word);

/* pool_release() frees all that was added since the mark was taken. */
size_t pool_mark(void);
void pool_release(size_t mark);

/* Fails the module, without allocating. */
_Noreturn void pool_exhausted(void);

#endif
