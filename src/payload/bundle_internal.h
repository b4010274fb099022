/* What the packer, which builds bundles, shares with the code that makes and reads payloads. */
#ifndef MB_PAYLOAD_BUNDLE_INTERNAL_H
#define MB_PAYLOAD_BUNDLE_INTERNAL_H

#include "base/table.h"
#include "format/zip_write.h"
#include "payload/packer.h"

struct mb_bundle_whole {
    struct mb_bundle public;
    struct mb_zip_entry *entries; /* one for each file */
    struct mb_table directories;  /* chunks, by the size of the head that their offsets count */
};

void mb_manifest_write(struct mb_buf *out, const json_t *manifest);

/* For a chunk from calloc(), as a cache's destructor. */
void mb_chunk_destroy(void *chunk);

#endif
