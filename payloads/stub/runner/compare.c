#include "runner/compare.h"

#include "base/file.h"
#include "base/text.h"
#include "runner/link.h"
#include "runner/names.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define STEPS_IN_A_TURN 64

static json_t *describe(const struct stat *status)
{
    return json_pack(
        "{s:s, s:I, s:i, s:I, s:I, s:o}", "state", "differs", "size", (json_int_t)status->st_size,
        "mode", (int)(status->st_mode & 07777), "uid", (json_int_t)status->st_uid, "gid",
        (json_int_t)status->st_gid, "inode",
        mb_json_format("%" PRIu64 ":%" PRIu64, (uint64_t)status->st_dev, (uint64_t)status->st_ino));
}

static json_t *only_state(const char *state)
{
    return json_pack("{s:s}", "state", state);
}

/* Leaves the file open if only its contents can tell. */
static json_t *examine_path(struct comparison *comparison, const json_t *wanted, const char *path)
{
    bool follow = json_is_true(json_object_get(wanted, "follow"));
    struct stat status;

    if (!path || (follow ? stat : lstat)(path, &status) < 0)
        return only_state(path && errno == ENOENT ? "absent" : "other");
    if (!S_ISREG(status.st_mode))
        return only_state(S_ISDIR(status.st_mode)   ? "directory"
                          : S_ISLNK(status.st_mode) ? "link"
                                                    : "other");
    /* In /proc and /sys, a file's size says nothing of what it holds. */
    if (!mb_json_get_string(wanted, "sha1") ||
        (status.st_blocks && status.st_size != json_integer_value(json_object_get(wanted, "size"))))
        return describe(&status);
    SHA1Init(&comparison->sha1);
    comparison->file =
        open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW));
    return comparison->file < 0 ? only_state("other") : describe(&status);
}

static json_t *examine(struct comparison *comparison, const json_t *wanted)
{
    const char *name = mb_json_get_string(wanted, "name");
    mb_auto_free char *path = names_as_task_sees(mb_json_get_string(wanted, "path"));
    json_t *found = examine_path(comparison, wanted, path);

    if (!name || !mb_streq(mb_json_get_string(found, "state"), "directory"))
        return found;
    json_decref(found);

    mb_auto_free char *inside = mb_path_join(path, name);
    json_auto_t *within = examine_path(comparison, wanted, inside);
    return mb_json_set(within, "inside", json_true()) < 0 ? NULL : mb_take(&within);
}

static int read_more(struct comparison *comparison, const json_t *wanted, json_t *found)
{
    static uint8_t bytes[LINK_READ_SIZE];
    uint8_t digest[SHA1_DIGEST_LENGTH];
    mb_auto_buf struct mb_buf sha1 = {0};
    ssize_t got = read(comparison->file, bytes, sizeof bytes);

    if (got > 0) {
        SHA1Update(&comparison->sha1, bytes, (size_t)got);
        return 0;
    }
    mb_close(&comparison->file);
    if (got < 0)
        return mb_json_set(found, "state", mb_json_string("other"));
    SHA1Final(digest, &comparison->sha1);
    mb_add_hex(&sha1, digest, sizeof digest);
    return mb_streq(mb_buf_str(&sha1), mb_json_get_string(wanted, "sha1"))
               ? mb_json_set(found, "state", mb_json_string("same"))
               : 0;
}

int comparison_advance(struct comparison *comparison)
{
    const json_t *listing = comparison->listing;
    json_t *found = comparison->found;
    int status = 0;

    for (int step = 0; step < STEPS_IN_A_TURN && status == 0; step++) {
        size_t count = json_array_size(found);

        if (comparison->file >= 0)
            status = read_more(comparison, json_array_get(listing, count - 1),
                               json_array_get(found, count - 1));
        else if (count < json_array_size(listing))
            status =
                json_array_append_new(found, examine(comparison, json_array_get(listing, count)));
        else
            return 1;
    }
    return status;
}

bool comparison_first_is_same(const struct comparison *comparison)
{
    return mb_streq(mb_json_get_string(json_array_get(comparison->found, 0), "state"), "same");
}
