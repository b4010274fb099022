#include "runner/chunks.h"

/* Whether the chunk is there. Either way `index` is where it belongs. */
static bool locate(const struct chunks *chunks, const char *digest, size_t *index)
{
    size_t low = 0, high = chunks->count;

    while (low < high) {
        *index = low + (high - low) / 2;
        int order = memcmp(digest, chunks->sorted[*index].digest, MB_DIGEST_SIZE);
        if (order == 0)
            return true;
        if (order < 0)
            high = *index;
        else
            low = *index + 1;
    }
    *index = low;
    return false;
}

bool chunks_append(struct chunks *chunks, const char *digest, const char *data, size_t len)
{
    size_t index;

    if (!locate(chunks, digest, &index)) {
        if (!mb_grow(&chunks->sorted, chunks->count, sizeof *chunks->sorted))
            return false;
        struct chunk *chunk = &chunks->sorted[index];
        memmove(chunk + 1, chunk, (chunks->count++ - index) * sizeof *chunk);
        memcpy(chunk->digest, digest, MB_DIGEST_SIZE);
        chunk->bytes = (struct mb_buf){0};
    }
    mb_buf_add(&chunks->sorted[index].bytes, data, len);
    return !chunks->sorted[index].bytes.failed;
}

const struct mb_buf *chunks_find(const struct chunks *chunks, const char *digest)
{
    static const char zeros[MB_DIGEST_SIZE];
    size_t index;

    if (memcmp(digest, zeros, sizeof zeros) == 0)
        return &chunks->image;
    return locate(chunks, digest, &index) ? &chunks->sorted[index].bytes : NULL;
}

void chunks_forget(struct chunks *chunks)
{
    while (chunks->count)
        mb_buf_free(&chunks->sorted[--chunks->count].bytes);
    free(mb_take(&chunks->sorted));
}
