/* Any bytes have a style, and each import found in them has a name and a place. */
#include "fuzz/fuzz.h"

#include "module/imports.h"
#include "module/style.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct mb_error err;
    struct mb_imports imports = {0};
    mb_auto_buf struct mb_buf text = {0};

    mb_scan_imports(size ? (const char *)data : "", size, &imports, &err);
    for (size_t i = 0; i < imports.count; i++)
        if (!imports.items[i].name[0] || imports.items[i].offset >= size)
            abort();
    mb_imports_free(&imports);
    mb_buf_add(&text, data, size);
    if (!mb_style_name(mb_style_of(text.data, text.len)))
        abort();
    return 0;
}
