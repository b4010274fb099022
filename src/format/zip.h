/* Reads a zip that is in memory, behind any prefix. Every length and offset in it is checked.
 * There is no zip64, no encryption, and no method but stored and deflated.
 */
#ifndef MB_FORMAT_ZIP_H
#define MB_FORMAT_ZIP_H

#include "base/buf.h"

struct mb_zip_member {
    char *name;
    unsigned mode; /* as in st_mode; 0 if the zip does not say */
    bool deflated;
    uint32_t crc;
    size_t size;
    const char *packed; /* points into the zip's bytes */
    size_t packed_size;
};

/* `{0}` is valid and empty. */
struct mb_zip {
    struct mb_zip_member *members;
    size_t count;
    size_t head_size; /* the bytes before the first member */
};

#define mb_auto_zip __attribute__((cleanup(mb_zip_close)))

/* `data` is borrowed until mb_zip_close(), which is due even after a failure. The error's code is
 * MB_ERR_NOT_FOUND if `data` does not end in a zip directory at all. */
int mb_zip_open(struct mb_zip *zip, const char *data, size_t len, struct mb_error *err);
void mb_zip_close(struct mb_zip *zip);

/* Whether the file ends as a payload does, by a look at its last bytes. */
bool mb_ends_in_zip(const char *path);

/* NULL if there is none. */
const struct mb_zip_member *mb_zip_find(const struct mb_zip *zip, const char *name);

/* Adds the member's contents to `out`, having checked their size and CRC. */
int mb_zip_read(const struct mb_zip_member *member, struct mb_buf *out, struct mb_error *err);

#endif
