#include "base/strv.h"

void mb_strv_adopt(struct mb_strv *list, char *text)
{
    /* The array has one more element than the list: the final NULL. */
    if (!text || list->failed || (!list->items && !mb_grow(&list->items, 0, sizeof(char *))) ||
        !mb_grow(&list->items, list->count + 1, sizeof(char *))) {
        list->failed = true;
        free(text);
        return;
    }
    list->items[list->count++] = text;
}

void mb_strv_add(struct mb_strv *list, const char *text)
{
    mb_strv_adopt(list, strdup(text));
}

void mb_strv_add_len(struct mb_strv *list, const char *text, size_t len)
{
    mb_strv_adopt(list, strndup(text, len));
}

void mb_strv_add_all(struct mb_strv *list, const struct mb_strv *more)
{
    for (size_t i = 0; i < more->count; i++)
        mb_strv_add(list, more->items[i]);
    list->failed |= more->failed;
}

void mb_strv_split(struct mb_strv *list, const char *text, const char *separators)
{
    while (*(text += strspn(text, separators))) {
        size_t len = strcspn(text, separators);
        mb_strv_add_len(list, text, len);
        text += len;
    }
}

void mb_strv_join(const struct mb_strv *list, const char *separator, struct mb_buf *out)
{
    for (size_t i = 0; i < list->count; i++)
        mb_buf_printf(out, "%s%s", i ? separator : "", list->items[i]);
    out->failed |= list->failed;
}

bool mb_strv_has(const struct mb_strv *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (mb_streq(list->items[i], text))
            return true;
    return false;
}

static int compare(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void mb_strv_sort(struct mb_strv *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof(char *), compare);
}

int mb_strv_check(const struct mb_strv *list, struct mb_error *err)
{
    return list->failed ? mb_fail_memory(err) : 0;
}

void mb_strv_free(struct mb_strv *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct mb_strv){0};
}
