/* libarchive, loaded only when an archive is read. With the XML and Unicode libraries that it
 * brings, linking it would double the time that modball takes to start.
 */
#ifndef MB_PAYLOAD_LIBARCHIVE_H
#define MB_PAYLOAD_LIBARCHIVE_H

#include "base/error.h"

#include <archive.h>
#include <archive_entry.h>

/* The functions in use, less their prefix. */
#define MB_LIBARCHIVE_FUNCTIONS(X)                                                                 \
    X(entry_gid)                                                                                   \
    X(entry_gname)                                                                                 \
    X(entry_hardlink)                                                                              \
    X(entry_mode)                                                                                  \
    X(entry_mtime)                                                                                 \
    X(entry_pathname)                                                                              \
    X(entry_perm)                                                                                  \
    X(entry_rdevmajor)                                                                             \
    X(entry_rdevminor)                                                                             \
    X(entry_size)                                                                                  \
    X(entry_symlink)                                                                               \
    X(entry_uid)                                                                                   \
    X(entry_uname)                                                                                 \
    X(error_string)                                                                                \
    X(format)                                                                                      \
    X(read_data)                                                                                   \
    X(read_disk_descend)                                                                           \
    X(read_disk_new)                                                                               \
    X(read_disk_open)                                                                              \
    X(read_disk_set_behavior)                                                                      \
    X(read_disk_set_symlink_hybrid)                                                                \
    X(read_free)                                                                                   \
    X(read_new)                                                                                    \
    X(read_next_header)                                                                            \
    X(read_open_filename)                                                                          \
    X(read_open_memory)                                                                            \
    X(read_support_filter_bzip2)                                                                   \
    X(read_support_filter_compress)                                                                \
    X(read_support_filter_gzip)                                                                    \
    X(read_support_filter_lzma)                                                                    \
    X(read_support_filter_xz)                                                                      \
    X(read_support_filter_zstd)                                                                    \
    X(read_support_format_tar)                                                                     \
    X(read_support_format_zip_seekable)

struct mb_libarchive {
    void *handle;
#define MB_DECLARE(name) __typeof__(archive_##name) *(name);
    MB_LIBARCHIVE_FUNCTIONS(MB_DECLARE)
#undef MB_DECLARE
};

/* Release `lib` even if this fails. */
int mb_libarchive_load(struct mb_libarchive *lib, struct mb_error *err);
void mb_libarchive_release(struct mb_libarchive *lib);

#endif
