/* What the parts of the runner share. docs/protocol.md says what they do. */
#ifndef MB_STUB_RUNNER_STATE_H
#define MB_STUB_RUNNER_STATE_H

#include "runner/chunks.h"
#include "runner/compare.h"
#include "runner/process.h"
#include "runner/roots.h"
#include "runner/session.h"
#include "runner/siblings.h"
#include "runner/tempdirs.h"

enum request_phase {
    REQUEST_NONE,
    REQUEST_RECEIVING, /* until go */
    REQUEST_REFUSED,   /* likewise, but the session is stale */
    REQUEST_COMPARING, /* `comparison` is live */
    REQUEST_RUNNING,   /* `process` is live */
    REQUEST_SENDING,   /* `file` is what get asked for */
    REQUEST_REPLAYING, /* `file` is a finished job's */
};

struct request {
    enum request_phase phase;
    const struct operation *operation;
    json_t *body;
    json_t *done;    /* the answer so far */
    const char *dir; /* the task directory, or the new file of a put, once it is ours to remove */
    int dir_lock;
    char *path; /* of `file`, or of the payload once that runs */
    int file;
    uint64_t file_bytes;
    struct mb_buf args;
    bool has_args;
    double phase_began_ms;
    struct process process;
    struct comparison comparison;
    struct siblings siblings;
};

struct runner {
    struct link link;
    struct roots roots;
    struct session session;
    struct chunks chunks;
    struct tempdir *tempdirs;
    struct request request;
    int signals;
    mode_t umask; /* as it was: the runner's own is 0 */
    double heartbeat_ms;
    bool greeted;
    bool supervisor; /* this is a job's supervisor, whose link is the job's file */
};

/* request.c. False means that the frame made no sense at this point. */
bool request_accept(struct runner *runner, const struct mb_frame *frame);
void request_cancel(struct runner *runner);
void request_compare(struct runner *runner);
void request_send_file(struct runner *runner);
void request_start_process(struct runner *runner);
void request_finish_process(struct runner *runner);

/* Sets a member of the answer, taking over `value`. */
void request_set(struct runner *runner, const char *key, json_t *value);

/* Puts errno in the answer, unless that has an error already. */
void request_fail(struct runner *runner, const char *step, const char *path);

/* Removes the task directory unless it is to be kept, answers, and closes the request. */
void request_finish(struct runner *runner);

/* job.c. job_start() returns in two processes: the runner and the new supervisor. */
void job_start(struct runner *runner);
void job_report(struct runner *runner);
void job_replay(struct runner *runner);

#endif
