#include "fuzz/fuzz.h"

#include "format/frame.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct mb_frame frame;
    struct mb_error err;

    for (ssize_t used; (used = mb_frame_parse((const char *)data, size, &frame, &err)) > 0;) {
        json_decref(mb_frame_object(&frame, &err));
        data += used;
        size -= (size_t)used;
    }
    return 0;
}
