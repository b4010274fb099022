/* A list of strings that it owns. `{0}` is valid and empty, and a failed allocation sticks, as in
 * mb_buf. Once `items` is set a NULL follows the last one, so it can serve as an argv.
 */
#ifndef MB_BASE_STRV_H
#define MB_BASE_STRV_H

#include "base/buf.h"

struct mb_strv {
    char **items;
    size_t count;
    bool failed;
};

#define mb_auto_strv __attribute__((cleanup(mb_strv_free)))

void mb_strv_add(struct mb_strv *list, const char *text);
void mb_strv_add_len(struct mb_strv *list, const char *text, size_t len);
void mb_strv_add_all(struct mb_strv *list, const struct mb_strv *more);

/* Takes over `text`. NULL counts as a failed allocation, so mb_format() can be passed directly. */
void mb_strv_adopt(struct mb_strv *list, char *text);

/* Adds each non-empty run of `text` between bytes of `separators`. */
void mb_strv_split(struct mb_strv *list, const char *text, const char *separators);

void mb_strv_join(const struct mb_strv *list, const char *separator, struct mb_buf *out);
bool mb_strv_has(const struct mb_strv *list, const char *text);
void mb_strv_sort(struct mb_strv *list);
int mb_strv_check(const struct mb_strv *list, struct mb_error *err);
void mb_strv_free(struct mb_strv *list);

#endif
