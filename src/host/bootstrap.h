/* What the parts of a link's start share. A function that returns -1 ends the link. */
#ifndef MB_HOST_BOOTSTRAP_H
#define MB_HOST_BOOTSTRAP_H

#include "host/link_internal.h"
#include "payload/carried.h"

/* How far the start has come. */
struct mb_bootstrap {
    bool for_stub, may_switch;
    struct mb_buf candidate;
    struct mb_buf refusals; /* why each Python or temp root was passed over */
    struct mb_strv pythons; /* every one that discovery looked for */
    bool explained;         /* the current candidate has said why it is unfit */
    char *first_failure;    /* why the other kind of runner could not be had */
    unsigned roots_tried;   /* by the shells so far, for room for the stub */
    bool spare_flash;       /* the home is on flash, and /tmp in memory */
    const char *arch;       /* if the stub for the host's own has failed, the next to try */
    bool sending;
    size_t unsent;                    /* of the stub */
    const struct mb_carried *carried; /* if the runner is to be a Python that the stub unpacks */
    struct mb_archive *python;        /* while that is being sent */
    bool python_asked_for;
};

/* A word that the host's shell may say, and what to do with the rest of its line. */
struct mb_marker {
    const char *word;
    int (*handle)(struct mb_link *link, const char *rest, struct mb_error *err);
};

/* bootstrap.c */
int mb_bootstrap_open_shell(struct mb_link *link, struct mb_error *err);
void mb_bootstrap_note_refusal(struct mb_link *link, const char *what, const char *why);
void mb_bootstrap_list_roots(const struct mb_link *link, struct mb_strv *roots);

/* Sends `out`, and hello after it. */
int mb_bootstrap_greet(struct mb_link *link, struct mb_buf *out, struct mb_error *err);

/* This kind of runner cannot be had, for the reason in `err`. The other kind gets a new shell,
 * since the old one must not go back to reading commands. */
int mb_bootstrap_switch_runner(struct mb_link *link, struct mb_error *err);

/* stub_upload.c: the markers that may come now, ending with an empty one. */
const struct mb_marker *mb_stub_markers(const struct mb_link *link);

/* carry.c, in the order of the dialogue */
int mb_carry_prepare(struct mb_link *link, struct mb_error *err);
int mb_carry_check_cpu(const struct mb_link *link, struct mb_error *err);
int mb_carry_greet(struct mb_link *link, const struct mb_strv *roots, struct mb_error *err);
int mb_carry_send(struct mb_link *link, const char *rest, struct mb_error *err);
void mb_carry_drained(struct mb_link *link);

#endif
