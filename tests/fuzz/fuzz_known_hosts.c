#include "fuzz/fuzz.h"

#include "transport/ssh_config/known_hosts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    mb_auto_buf struct mb_buf text = {0};
    struct mb_known_keys found = {0};
    const struct mb_known_key *why;
    struct mb_error err;
    struct mb_known_hosts *file = mb_known_hosts_load("", &err);

    mb_buf_add(&text, data, size);
    if (file && mb_known_hosts_parse(file, &text, &err) == 0 &&
        mb_known_hosts_find(file, "web1", &found, &err) == 0) {
        /* A key that is listed for a host is never unknown to it. */
        for (size_t i = 0; i < found.count && i < 8; i++) {
            if (found.items[i].marker != MB_KEY_AUTHORITY &&
                mb_known_keys_judge(&found, mb_blob_of(&found.items[i].key), &why) <
                    MB_KEY_IS_KNOWN)
                abort();
        }
    }
    mb_known_keys_free(&found);
    mb_known_hosts_free(file);
    return 0;
}
