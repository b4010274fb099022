/* A member that reads without an error has the size that the directory promised. */
#include "fuzz/fuzz.h"

#include "format/zip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct mb_error err;
    mb_auto_zip struct mb_zip zip = {0};

    if (mb_zip_open(&zip, (const char *)data, size, &err) < 0)
        return 0;
    if (zip.head_size > size)
        abort();
    for (size_t i = 0; i < zip.count; i++) {
        const struct mb_zip_member *member = mb_zip_find(&zip, zip.members[i].name);
        mb_auto_buf struct mb_buf contents = {0};
        if (member->size < MB_MIB && mb_zip_read(member, &contents, &err) == 0 &&
            contents.len != member->size)
            abort();
    }
    return 0;
}
