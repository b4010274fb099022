/* An ad hoc task as a play of its own, so that it runs as any other task does. */
#ifndef MB_PLAYBOOK_ADHOC_H
#define MB_PLAYBOOK_ADHOC_H

#include "playbook/model.h"

/* All borrowed. */
struct mb_adhoc {
    const struct mb_hosts *hosts;
    const char *module;
    json_t *args;      /* a mapping, or NULL */
    bool literal_args; /* they are sent as they are, and not evaluated for each host */
    unsigned async;    /* as the keyword */
    const char *dir;   /* stands in for the playbook's folder */
    bool keep_links;   /* for a later task; otherwise a host's links close with its result */
};

/* A tree for the caller to release. */
struct mb_node *mb_adhoc_play(const struct mb_adhoc *adhoc, struct mb_error *err);

/* Adds the text of a playbook with the same one task. Its `hosts` is only there to be valid. */
void mb_adhoc_write_playbook(const struct mb_adhoc *adhoc, struct mb_buf *text);

#endif
