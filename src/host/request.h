/* A job, and its progress. The engine queues it, and a link carries it out. */
#ifndef MB_HOST_REQUEST_H
#define MB_HOST_REQUEST_H

#include "base/list.h"
#include "host/engine.h"
#include "payload/archive.h"

struct mb_link;

/* How far a raw command's stdout or stderr has come. */
struct mb_raw_stream {
    bool begun, complete; /* it has had its first marker, and its last */
    size_t shown;         /* bytes passed on as live output */
};

struct mb_request {
    struct mb_list node; /* in one of the engine's queues */
    struct mb_engine *engine;
    struct mb_job job;
    struct mb_outcome outcome;
    struct mb_error error;

    struct mb_link *link;      /* the one that is carrying it out, or NULL */
    const void *probed;        /* the link that was last probed on its behalf; never followed */
    uint64_t arrival;          /* by the pool's clock */
    unsigned retries;          /* how often a link has handed it back */
    struct mb_strv full_roots; /* the temp roots that have failed it */

    /* Of an MB_JOB_MKTEMP. It has a holder from its start until the directory has gone. */
    bool made_dir;
    struct mb_link *holder;
    struct mb_list held; /* in the holder's `tempdirs` */

    char *dir, *payload, *root;
    json_t *report;
    bool is_native;
    int upload_fd;
    struct mb_archive *upload_entries; /* in its place, for an archive */
    size_t upload_index;               /* which upload is being sent */
    uint64_t uploaded;                 /* and how much of it has been */
    size_t printed[2];                 /* on stdout and stderr */
    struct mb_raw_stream raw[2];
    bool assigned;    /* its owner has been asked for the payload, and has not answered */
    bool wants_fresh; /* the runner was told to refuse it if the session is stale */
    bool sending;
    bool under_way; /* the host has been told to go */
    bool cut;       /* and then to cancel */
    double started_ms;
};

/* Records why a request failed. The first cause stands. */
void mb_request_fail(struct mb_request *request, enum mb_code code, const char *format, ...)
    MB_PRINTF(3, 4);
void mb_request_time_out(struct mb_request *request);

/* Forgets an attempt that the host is known not to have carried out. */
void mb_request_rewind(struct mb_request *request);

/* The link that holds the job's temp directory, or NULL. */
struct mb_link *mb_request_home(const struct mb_request *request);

/* A link hands its request back to the engine: as done, or to be given to another link. */
void mb_engine_finish(struct mb_request *request);
void mb_engine_retry(struct mb_request *request);

#endif
