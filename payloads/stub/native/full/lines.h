/* A file's contents, whole and by the line. All of it is in the pool, and may hold any bytes. */
#ifndef MB_NATIVE_FULL_LINES_H
#define MB_NATIVE_FULL_LINES_H

#include "base/text.h"
#include "native/module.h"

struct text {
    const char *data;
    size_t len;
};

struct text text_of(const char *string);
struct text text_take(struct mb_buf *buf); /* empties it */
struct text text_read(const char *path);   /* empty if there is no such file */
struct text text_chomp(struct text text);  /* without the line breaks at its end */
bool text_equal(struct text a, struct text b);
void put_text(json_t *object, const char *key, struct text text);

/* A copy of the string without white space around it. */
const char *text_strip(const char *string);

/* Replaces the file in one step; a link there stays, and its target is replaced. */
void text_write(const char *path, struct text text, bool backup);

/* If the task asks for a diff, shows that the file named by `header` changes so. */
void text_report_diff(const char *header, struct text before, struct text after);

/* Each line keeps its line break, and a NUL follows. `{0}` is valid and empty. */
struct lines {
    struct text *at;
    size_t count, room;
};

/* The index of a line that was not found. */
#define NOWHERE SIZE_MAX

/* A line ends with any of the bytes in `breaks`, or with CRLF. */
struct lines lines_split(struct text text, const char *breaks);
struct text lines_join(const struct lines *lines);

/* A line break is added to the new line, and to the one before it, where it has none. */
void lines_insert(struct lines *lines, size_t index, const char *line);
void lines_append(struct lines *lines, const char *line);
void lines_set(struct lines *lines, size_t index, struct text line);
void lines_remove(struct lines *lines, size_t index, size_t count);

#endif
