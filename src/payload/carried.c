#include "payload/carried.h"

#include "base/file.h"
#include "base/text.h"
#include "payload/archive.h"

#include <elf.h>
#include <fnmatch.h>
#include <sha2.h>
#include <sys/stat.h>

static bool is_interpreter(const char *path)
{
    static const char *const patterns[] = {"*/bin/python", "*/bin/python[23]",
                                           "*/bin/python[23].[0-9]", "*/bin/python3.[0-9][0-9]"};

    for (size_t i = 0; i < MB_COUNT(patterns); i++)
        if (fnmatch(patterns[i], path, 0) == 0)
            return true;
    return false;
}

/* Of several interpreters, the one with the shortest path is the archive's own. */
static int note_name(struct mb_carried *carried, const struct mb_entry *entry, struct mb_error *err)
{
    mb_auto_buf struct mb_buf path = {0};

    mb_buf_add_char(&path, '/');
    if (mb_entry_path(&path, entry->name, 0, err) < 0)
        return -1;
    if (S_ISDIR(entry->mode) || !is_interpreter(path.data) ||
        (carried->python && strlen(carried->python) < path.len))
        return 0;
    free(carried->python);
    return (carried->python = strdup(path.data + 1)) ? 0 : mb_fail_memory(err);
}

static int note_entry(struct mb_carried *carried, struct mb_archive *archive,
                      const struct mb_entry *entry, SHA2_CTX *hash, struct mb_error *err)
{
    mb_auto_buf struct mb_buf piece = {0};
    bool tells_cpu = !carried->program.len && strstr(mb_basename(entry->name), "python");
    int status;

    if (note_name(carried, entry, err) < 0 || mb_entry_write(&piece, entry, err) < 0)
        return -1;
    carried->size += entry->size;
    do {
        if (tells_cpu && piece.len >= sizeof(Elf64_Ehdr) && mb_after(piece.data, ELFMAG)) {
            mb_buf_add(&carried->program, piece.data, sizeof(Elf64_Ehdr));
            tells_cpu = false;
        }
        SHA256Update(hash, (const uint8_t *)piece.data, piece.len);
        mb_buf_truncate(&piece, 0);
    } while ((status = mb_archive_read(archive, &piece, err)) > 0);
    return status;
}

static int survey(struct mb_carried *carried, const char *path, struct mb_error *err)
{
    mb_auto_archive struct mb_archive *archive = mb_archive_open(path, err);
    struct mb_entry entry;
    SHA2_CTX hash;
    int status;

    if (!archive)
        return -1;
    SHA256Init(&hash);
    while ((status = mb_archive_next(archive, &entry, err)) > 0)
        if (note_entry(carried, archive, &entry, &hash, err) < 0)
            return -1;
    SHA256Final(carried->digest, &hash);
    if (status == 0 && !carried->python)
        return mb_fail(err, MB_ERR_INPUT, "%s holds no bin/python3", path);
    return status < 0 ? -1 : mb_buf_check(&carried->program, err);
}

/* A failure is kept too, or each host would have the archive read again. */
struct survey {
    struct mb_carried carried;
    struct mb_error error;
};

static void free_survey(void *item)
{
    struct survey *found = item;

    free(found->carried.python);
    mb_buf_free(&found->carried.program);
    free(found);
}

const struct mb_carried *mb_carried_survey(struct mb_table *known, const char *path,
                                           struct mb_error *err)
{
    struct survey *found = mb_table_get(known, path);

    if (!found) {
        if (!(found = mb_table_adopt(known, path, calloc(1, sizeof *found), free_survey, err)))
            return NULL;
        if (survey(&found->carried, path, err) < 0)
            found->error = *err;
    }
    if (found->error.code == MB_OK)
        return &found->carried;
    *err = found->error;
    return NULL;
}

void mb_carried_forget(struct mb_table *known)
{
    mb_table_free(known, free_survey);
}
