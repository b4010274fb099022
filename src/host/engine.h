/* The engine runs jobs on hosts. It opens links on demand, keeps them for later jobs, and knows
 * nothing of inventories, variables or plays: it takes settings already resolved.
 *
 * No event fires from within a call made here, and any call may be made from within an event.
 */
#ifndef MB_HOST_ENGINE_H
#define MB_HOST_ENGINE_H

#include "base/file.h"
#include "data/json.h"
#include "transport/transport.h"

struct mb_bundle;
struct mb_request;
struct mb_stubs;

enum mb_become_method {
    MB_BECOME_NONE,
    MB_BECOME_SUDO,
    MB_BECOME_SU,
    MB_BECOME_DOAS,
};

/* NULL or 0 means the default. */
struct mb_become {
    enum mb_become_method method;
    const char *user;
    const char *password;
    const char *executable; /* for a shell to read */
    const char *flags;      /* likewise; they replace sudo's usual ones */
    unsigned timeout;       /* seconds */
};

/* All that decides which link a job takes. NULL or 0 means the default. */
struct mb_target {
    struct mb_endpoint endpoint;
    struct mb_become become;
    const char *interpreter; /* "auto", "stub", or a Python's command line */
    const char *shell;       /* the command line of the shell that starts runners and become */
    const char *candidates;  /* for "auto": the Pythons to try, as shell words */
    const char *remote_tmp;
    const char *carry_python; /* an archive or directory, for jobs that need a Python it lacks */
    unsigned heartbeat;       /* seconds of silence that end a link */
    unsigned retries; /* further tries at an SSH host that is not reached, for the caller to make */
};

/* The runner that a job was given to, as it described itself. */
struct mb_runner {
    bool is_stub;
    bool inflates;
    const char *python; /* the interpreter's path; NULL for the stub */
    const char *arch;   /* of its host, as in modball-stub(1); a constant */
};

/* A file to put on the host, for MB_JOB_RUN as `name` beside the payload: the one at `path`, which
 * is streamed, or else `content`. */
struct mb_upload {
    const char *name;
    const char *path;
    const struct mb_buf *content;
    unsigned mode;
    bool is_archive; /* a native module gets the plain entries of what is at `path` */
};

/* The format of a payload's file name, given its job's. */
#define MB_PAYLOAD_NAME "%.100s.modball"

enum mb_job_kind {
    MB_JOB_RUN,    /* run a payload */
    MB_JOB_GET,    /* download `path` */
    MB_JOB_STATUS, /* look at the async job `id` */
    MB_JOB_CLEAN,  /* remove what was kept, or only `path`; with `keep`, list it instead */
    MB_JOB_RAW,    /* run `command` in a shell, with no runner */
    MB_JOB_PUT,    /* write the one upload to `path` */
    MB_JOB_ADD,    /* make the uploads new files beside `model` */
    MB_JOB_SHELL,  /* have the runner run `command`, under `shell` if that is set */
    MB_JOB_MKTEMP, /* make a temp directory, which lasts until the request is freed */
    MB_JOB_RMTEMP, /* remove `tempdir` before that, for an owner who would wait for it */
};

/* Which runner a job wants when the target leaves the choice open. */
enum mb_runner_preference {
    MB_PREFER_PYTHON,
    MB_PREFER_STUB,
    MB_NEED_PYTHON,
    MB_NEED_STUB,
    MB_PREFER_OPEN, /* whichever has a link already */
};

/* What became of a job. It lasts as long as the job's request. */
struct mb_outcome {
    /* Why the job did not run to its own end, or NULL. Output may be there all the same. */
    const struct mb_error *error;
    bool timed_out;
    int rc; /* the exit status, or minus the signal */
    struct mb_buf out, err;
    double elapsed_ms;    /* without the login */
    const char *runner;   /* "python", "stub" or "shell"; NULL if none was reached */
    const char *kept;     /* the payload's path, if it was kept */
    const char *tempdir;  /* what MB_JOB_MKTEMP has made */
    const char *root;     /* the temp root in use, or NULL */
    const json_t *report; /* the runner's done frame, or NULL. It is the host's word. */
};

struct mb_job_events {
    /* The job waits for a runner that the host is now starting. It may be NULL. */
    void (*starting)(void *owner);
    /* For MB_JOB_RUN, once the runner and the task directory are known. The job then waits for
     * mb_request_supply() or mb_request_withdraw(). It is asked again if it moves to another link
     * or temp root. */
    void (*assigned)(void *owner, const struct mb_runner *runner, const char *dir);
    /* For MB_JOB_GET, the file's bytes. A failure ends the job. */
    int (*download)(void *owner, const char *data, size_t len, struct mb_error *err);
    /* With `live`, output as it comes. */
    void (*output)(void *owner, bool is_stderr, const char *data, size_t len);
    void (*done)(void *owner, const struct mb_outcome *outcome);
};

/* Everything that a job points to is borrowed until it is done. */
struct mb_job {
    enum mb_job_kind kind;
    const struct mb_target *target;
    const struct mb_job_events *events;
    void *owner;
    enum mb_runner_preference preference;
    bool needs_full_stub;   /* if it is the stub that runs it */
    const char *python_min; /* "3.9"; NULL for any */
    json_t *environment;    /* names and strings, or NULL */
    unsigned timeout;       /* seconds; 0 for none */
    size_t max_output;
    bool live;
    /* The MB_JOB_MKTEMP whose directory the job uses, or NULL. The job goes to the link that holds
     * it, unless it needs another user or runner, and fails if that link has gone. */
    struct mb_request *tempdir;

    const char *name; /* of the module, for the payload's file name */
    const struct mb_upload *uploads;
    size_t upload_count;
    bool needs_exec;  /* a binary must run from the task directory */
    bool secret_args; /* keep the arguments out of the payload */
    bool keep;
    bool tentative;  /* keep nothing if the link ends first */
    json_t *compare; /* a listing: the payload runs only if its first file is the same, or NULL */
    char id[MB_TOKEN_SIZE]; /* set to run as an async job, whose limit is then `timeout` */
    bool collect;           /* MB_JOB_STATUS: remove the result once it is read */

    const char *path;
    json_t *model; /* the path, uid, gid and mode of a file */
    const char *command, *shell;
    const struct mb_buf *input; /* the stdin of MB_JOB_SHELL, or NULL */
};

struct mb_engine;

/* All borrowed. `log` and `prompter` may be NULL. */
struct mb_engine_settings {
    uv_loop_t *loop;
    const struct mb_log *log;
    const struct mb_prompter *prompter;
    struct mb_stubs *stubs;
    const struct mb_transport_ops *transport; /* if set, it carries every stream: for tests */
    bool remote_cache;
    bool raise_file_limit; /* the limit belongs to the whole process, so this is the caller's say */
};

struct mb_engine *mb_engine_new(const struct mb_engine_settings *settings, struct mb_error *err);

/* Copies `job`. Unless this fails, its `done` is called once; free the request after that. */
struct mb_request *mb_engine_submit(struct mb_engine *engine, const struct mb_job *job,
                                    struct mb_error *err);
void mb_request_free(struct mb_request *request);

/* These answer `assigned`: with the code to run and its arguments, or with why there are none. They
 * do nothing if the link that asked has gone meanwhile. */
void mb_request_supply(struct mb_request *request, struct mb_bundle *bundle,
                       const struct mb_buf *args);
void mb_request_withdraw(struct mb_request *request, const struct mb_error *cause);

/* Cuts one job short. Its `done` is still called. Harmless if it has ended. */
void mb_request_cancel(struct mb_request *request);

/* Cuts every job short, and fails those submitted later. */
void mb_engine_cancel(struct mb_engine *engine);

/* Has later jobs for the host of this name log in again. */
void mb_engine_release(struct mb_engine *engine, const char *name);

/* Cancels what is left, and runs the loop until it is dry. Call it from outside the loop. */
void mb_engine_free(struct mb_engine *engine);

#endif
