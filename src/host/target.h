/* Copying and comparing targets, and the defaults that they leave open. */
#ifndef MB_HOST_TARGET_H
#define MB_HOST_TARGET_H

#include "host/engine.h"

/* A copy in one allocation, or NULL. mb_target_discard() wipes and frees it. */
struct mb_target *mb_target_copy(const struct mb_target *target);
void mb_target_discard(struct mb_target *copy);

/* Whether one connection can serve both. */
bool mb_same_login(const struct mb_target *a, const struct mb_target *b);

/* Given the same login, whether one link can. */
bool mb_same_link(const struct mb_target *a, const struct mb_target *b);

/* The command line of the Python that the user chose, or NULL. */
const char *mb_target_python(const struct mb_target *target);

/* What is left of a job's preference once the target's interpreter has had its say. */
enum mb_runner_preference mb_runner_preference_for(const struct mb_target *target,
                                                   enum mb_runner_preference preference);

static inline bool mb_prefers_stub(enum mb_runner_preference preference)
{
    return preference == MB_PREFER_STUB || preference == MB_NEED_STUB;
}

unsigned mb_target_heartbeat(const struct mb_target *target);

/* Adds a line that has `shell`, which is a target's or NULL, run `command`. */
void mb_target_add_command(struct mb_buf *out, const char *shell, const char *command);

/* Adds what a new session for this target would read on the host, in the form of hello's `watch`.
 */
void mb_target_login_files(const struct mb_target *target, struct mb_strv *paths);

/* Adds the temp roots to try, in order, with ~ and $NAME still to be expanded on the host. */
void mb_target_roots(const struct mb_target *target, struct mb_strv *roots);

#endif
