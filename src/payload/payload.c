/* From a bundle and one task's arguments to a payload. */
#include "payload/bundle_internal.h"

#include "base/limits.h"
#include "base/shell.h"
#include "base/text.h"

#include <sha2.h>
#include <stdio.h>

#define MAX_SHEBANG 127 /* bytes of a #! line that every kernel reads */

const char *mb_payload_main(size_t *len)
{
    static const unsigned char text[] = {
#include "payloads/python/main.py.inc"
    };

    *len = sizeof text - 1;
    return (const char *)text;
}

void mb_manifest_write(struct mb_buf *out, const json_t *manifest)
{
    mb_json_write(out, manifest, MB_JSON_INDENT);
    mb_buf_add_char(out, '\n');
}

int mb_chunk_seal(struct mb_chunk *chunk, struct mb_error *err)
{
    SHA2_CTX hash;

    SHA256Init(&hash);
    SHA256Update(&hash, (const uint8_t *)mb_buf_str(&chunk->bytes), chunk->bytes.len);
    SHA256Final(chunk->digest, &hash);
    return mb_buf_check(&chunk->bytes, err);
}

void mb_chunk_destroy(void *chunk)
{
    mb_buf_free(&((struct mb_chunk *)chunk)->bytes);
    free(chunk);
}

static bool fits_shebang(const char *python)
{
    mb_auto_buf struct mb_buf quoted = {0};

    mb_shell_quote(&quoted, python);
    return python[0] == '/' && mb_streq(quoted.data, python) && quoted.len + 3 <= MAX_SHEBANG;
}

int mb_python_head(struct mb_chunk *head, const char *python, struct mb_error *err)
{
    if (!python)
        mb_buf_add_str(&head->bytes, "#!/usr/bin/env python3\n");
    else if (fits_shebang(python))
        mb_buf_printf(&head->bytes, "#!%s\n", python);
    else
        mb_buf_printf(&head->bytes, "#!/bin/sh\nexec %s \"$0\" \"$@\"\n", python);
    return mb_chunk_seal(head, err);
}

static const struct mb_chunk *directory_for(struct mb_bundle *bundle, size_t head_size,
                                            struct mb_error *err)
{
    struct mb_bundle_whole *whole = MB_CONTAINER(bundle, struct mb_bundle_whole, public);
    char key[24];

    snprintf(key, sizeof key, "%zu", head_size);
    struct mb_chunk *chunk = mb_table_get(&whole->directories, key);
    if (chunk)
        return chunk;
    chunk = calloc(1, sizeof *chunk);
    for (size_t i = 0, offset = head_size; chunk && i < bundle->file_count; i++) {
        mb_zip_add_entry(&chunk->bytes, &whole->entries[i], offset);
        offset += mb_zip_member_size(&whole->entries[i]);
    }
    if (chunk && mb_chunk_seal(chunk, err) < 0)
        mb_chunk_destroy(mb_take(&chunk));
    return mb_table_adopt(&whole->directories, key, chunk, mb_chunk_destroy, err);
}

int mb_payload_make(struct mb_payload *payload, struct mb_bundle *bundle, size_t head_size,
                    const struct mb_buf *args, struct mb_error *err)
{
    size_t args_offset = head_size + bundle->size;

    if (!(payload->directory = directory_for(bundle, head_size, err)))
        return -1;
    if (args) {
        struct mb_zip_entry entry = {.name = MB_ARGS};
        mb_zip_add_member(&payload->args, &entry, mb_buf_str(args), args->len, NULL);
        mb_zip_add_entry(&payload->end, &entry, args_offset);
    }
    size_t directory_offset = args_offset + payload->args.len;
    mb_zip_add_end(&payload->end, bundle->file_count + (args != NULL), directory_offset,
                   payload->directory->bytes.len + payload->end.len);
    payload->size = directory_offset + payload->directory->bytes.len + payload->end.len;
    if (payload->size > MB_MAX_PAYLOAD)
        return mb_fail(err, MB_ERR_LIMIT, "the payload would be larger than the limit of %s",
                       mb_size_text(MB_MAX_PAYLOAD));
    return payload->args.failed || payload->end.failed ? mb_fail_memory(err) : 0;
}

void mb_payload_free(struct mb_payload *payload)
{
    mb_buf_free(&payload->args);
    mb_buf_free(&payload->end);
}

int mb_payload_write(struct mb_buf *out, const char *head, size_t head_size,
                     struct mb_bundle *bundle, const struct mb_buf *args, struct mb_error *err)
{
    struct mb_payload payload = {0};
    int status = mb_payload_make(&payload, bundle, head_size, args, err);

    if (status == 0) {
        mb_buf_reserve(out, payload.size);
        mb_buf_add(out, head, head_size);
        for (size_t i = 0; i < bundle->chunk_count; i++)
            mb_buf_add(out, bundle->chunks[i]->bytes.data, bundle->chunks[i]->bytes.len);
        mb_buf_add(out, payload.args.data, payload.args.len);
        mb_buf_add(out, payload.directory->bytes.data, payload.directory->bytes.len);
        mb_buf_add(out, payload.end.data, payload.end.len);
        status = mb_buf_check(out, err);
    }
    mb_payload_free(&payload);
    return status;
}
