/* What lineinfile, blockinfile and replace share: the file that their option "path" names, and the
 * options backup, create, encoding and validate beside those of attrs.h.
 */
#ifndef MB_NATIVE_FULL_EDIT_H
#define MB_NATIVE_FULL_EDIT_H

#include "native/attrs.h"
#include "native/full/lines.h"

struct edit {
    const char *path;
    bool existed;
    struct text before, after;
    json_t *attributes; /* the diff of its owner and mode, or NULL before edit_save() */
};

/* The values of "encoding" that are implemented. */
const char *edit_encodings(void);

/* Reads the file, if it is there. `after` starts as `before`. */
struct edit edit_open(void);

/* Fails the module unless the file exists or may be created. `noun` is the module's word for it. */
void edit_require(const struct edit *edit, const char *noun);

/* Writes `after` if `changed`, and applies the attributes. Sets "changed", and "msg" from `done`.
 */
void edit_save(struct edit *edit, bool changed, const char *done);

/* Sets "diff" to that of the contents and that of the attributes. */
void edit_report_diffs(const struct edit *edit);

#endif
