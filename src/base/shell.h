/* Words as a POSIX shell reads and writes them. */
#ifndef MB_BASE_SHELL_H
#define MB_BASE_SHELL_H

#include "base/strv.h"

/* Adds `word` so that a shell reads it back unchanged; quotes only where Python's shlex would. */
void mb_shell_quote(struct mb_buf *out, const char *word);

/* Adds each of `words` so, with spaces between. The list ends with NULL, or is NULL. */
void mb_shell_join(struct mb_buf *out, char *const *words);

/* Adds the words of `line`, minding quotes and backslashes, and expanding nothing. With
 * `comments`, an unquoted # ends the line. */
int mb_shell_split(const char *line, bool comments, struct mb_strv *words, struct mb_error *err);

#endif
