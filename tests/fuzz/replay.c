/* Feeds each named file to a fuzz target, so that seeds and findings run as ordinary tests. */
#include "fuzz/fuzz.h"

#include "base/file.h"
#include "base/limits.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        mb_auto_buf struct mb_buf input = {0};
        struct mb_error err;
        if (mb_read_file(argv[i], MB_MAX_TEXT_FILE, &input, &err) < 0) {
            fprintf(stderr, "%s\n", err.message);
            return EXIT_FAILURE;
        }
        LLVMFuzzerTestOneInput((const uint8_t *)mb_buf_str(&input), input.len);
    }
    printf("replayed %d\n", argc - 1);
    return EXIT_SUCCESS;
}
