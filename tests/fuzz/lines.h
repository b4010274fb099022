/* Frames as lines: the type, and then the body. A fuzzer can change these without having to mend a
 * length, and fuzz_frame.c covers the real framing. */
#ifndef MB_TESTS_FUZZ_LINES_H
#define MB_TESTS_FUZZ_LINES_H

#include "format/frame.h"

/* Takes the next line from `*text`, which ends at `end`. False if there is none. */
static inline bool next_frame(const char **text, const char *end, struct mb_frame *frame)
{
    if (*text == end)
        return false;
    const char *body = *text + 1, *newline = memchr(body, '\n', (size_t)(end - body));

    *frame = (struct mb_frame){
        .type = (uint8_t)body[-1], .body = body, .len = (size_t)((newline ? newline : end) - body)};
    *text = newline ? newline + 1 : end;
    return true;
}

#endif
