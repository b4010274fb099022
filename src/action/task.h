/* A task: one module or action, for one host, once. This finds the module, does the controller's
 * half if there is one, and gives a result in Ansible's shape. Loops, conditions and retries are
 * the executor's.
 */
#ifndef MB_ACTION_TASK_H
#define MB_ACTION_TASK_H

#include "base/coroutine.h"
#include "data/json.h"
#include "host/engine.h"

struct mb_config;
struct mb_installation;
struct mb_plugins;
struct mb_reader;
struct mb_scope;
struct mb_templar;

enum mb_status {
    MB_STATUS_OK,
    MB_STATUS_CHANGED,
    MB_STATUS_FAILED,
    MB_STATUS_SKIPPED,
    MB_STATUS_UNREACHABLE,
};

/* Where a name is looked up, before the configured places. Each member may be NULL. */
struct mb_search {
    const char *playbook_dir;          /* where a relative path is written to */
    const struct mb_strv *file_dirs;   /* the task's roles and the playbook's folder: files/, ... */
    const struct mb_strv *module_dirs; /* those, and other roles that have library/ or its like */
    const struct mb_strv *collections; /* the `collections` keyword */
};

/* In place of a module: removes what modball kept on the host. */
#define MB_CLEAN_ACTION "modball.clean"

/* Likewise: lists it under `kept`. */
#define MB_KEPT_ACTION "modball.kept"

/* These take a kept payload's path as MB_KEPT_PATH. The first gives the bytes of its `file`, and of
 * the `environment` and `args` beside it. The second runs it, with any other arguments on top. */
#define MB_FETCH_KEPT_ACTION "modball.fetch_kept"
#define MB_REPLAY_KEPT_ACTION "modball.replay_kept"
#define MB_KEPT_PATH "_modball_payload"

/* Everything a task points to is borrowed. */
struct mb_task {
    const char *host;        /* the host whose task this is, even when delegated */
    const char *delegate;    /* as the task names it, or NULL */
    const char *name;        /* or else its module's */
    const char *module;      /* as the user wrote it */
    json_t *args;            /* templated; free-form text is under _raw_params */
    json_t *environment;     /* a templated mapping, or NULL */
    json_t *module_defaults; /* entries as they were written, the nearest last; or NULL */
    const struct mb_target *target;
    struct mb_scope *scope; /* for the actions that evaluate: template, debug, assert, package */
    struct mb_search search;
    bool check_mode, diff, no_log;
    bool debugged;    /* its module runs under a debugger, on the console */
    unsigned timeout; /* seconds; 0 for none */
    unsigned async;   /* the job's limit in seconds; 0 to run in the foreground */
    unsigned poll;    /* seconds between looks at an async job; 0 to leave it running */
    /* The task as it was written, for an action plugin: a new reference. */
    mb_waits json_t *(*describe)(const struct mb_task *task, struct mb_error *err);
    /* Is told how an async job stands, after each `poll` seconds and at its end. May be NULL. */
    mb_waits void (*polled)(void *owner, json_t *value, bool has_ended);
    void *owner;
};

#define MB_RUNNER_CONTROLLER "controller"

/* `{0}` is valid and empty. */
struct mb_result {
    enum mb_status status;
    json_t *value;           /* a mapping that always has `changed`. Not censored for no_log. */
    const char *runner;      /* "python", "stub", "shell" (raw) or "controller"; NULL if none ran */
    char *kept;              /* the payload's path on the host, or NULL */
    char *discovered_python; /* the interpreter that ran it, unless that was given; or NULL */
    json_t *kept_access;     /* how to reach that: host, local, user, remote_tmp, become,
                                become_method, become_user; null where the settings will do */
    struct mb_strv all_kept; /* of all the task's modules, for mb_prune_kept() */
    double elapsed_ms;
    json_t *variables; /* what set_fact or include_vars defined, or NULL. Never from a host. */
    bool no_log;       /* whatever the task says, since the value holds what a vault did */
    json_t *effects;   /* an action plugin's add_host and its like, or NULL. Never from a host. */
};

#define mb_auto_result __attribute__((cleanup(mb_result_free)))

void mb_result_free(struct mb_result *result);

/* A module finder for the places that the settings name. `log` is borrowed, and may be NULL. */
struct mb_finder *mb_finder_from_config(const struct mb_config *config, const struct mb_log *log,
                                        struct mb_error *err);

/* Tells a helper where Ansible and its Python are, where there is no runtime to do so. */
struct mb_python_setup;
void mb_locate_python(void *config, struct mb_python_setup *setup);

/* What the tasks of one run share: the scheduler, the engine, modules found and code packed. */
struct mb_runtime;

/* Where the user sees a debugger. What they type comes from the prompter. */
struct mb_console {
    void (*write)(void *context, const char *text, size_t len);
    void (*show)(void *context, const char *host, const json_t *result, bool no_log);
    /* This is about to run under a debugger. A failure fails the task instead. */
    int (*starting)(void *context, const struct mb_reader *payload, struct mb_error *err);
    void *context;
};

struct mb_runtime_hooks {
    const struct mb_log *log;
    const struct mb_prompter *prompter;
    const struct mb_console *console; /* NULL if there is no terminal */
    /* A task's output as it comes. NULL unless the user asked for it. */
    void (*output)(void *context, const char *host, bool is_stderr, const char *data, size_t len);
    /* What a plugin prints, which may hold anything. NULL drops it. */
    void (*print)(void *context, bool is_stderr, const char *data, size_t len);
    void *context;
    bool raise_file_limit; /* as many hosts need; it belongs to the whole process */
    const struct mb_transport_ops *transport; /* if set, it carries every stream: for tests */
};

/* `loop`, `config` and what `hooks` points to are borrowed. */
struct mb_runtime *mb_runtime_new(uv_loop_t *loop, const struct mb_config *config,
                                  const struct mb_runtime_hooks *hooks, struct mb_error *err);

/* Cuts every task short, and fails those started later. Each still gets its result. */
void mb_runtime_cancel(struct mb_runtime *runtime);

bool mb_runtime_cancelled(const struct mb_runtime *runtime);

/* What runs the runtime's coroutines. Borrowed. */
struct mb_scheduler *mb_runtime_scheduler(const struct mb_runtime *runtime);

/* While `held`, mb_runtime_admit() waits: for a caller that cannot take more results just now. */
void mb_runtime_hold(struct mb_runtime *runtime, bool held);
mb_waits void mb_runtime_admit(struct mb_runtime *runtime);

/* Later tasks get these variables beneath their own, and untemplated. Holds the mapping, or NULL.
 */
void mb_runtime_set_environment(struct mb_runtime *runtime, json_t *environment);

/* Lays `variables`, as text, over `*environment`, which is made if need be. Either may be NULL.
 * The caller owns `*environment`, even after a failure. */
int mb_environment_add(json_t **environment, json_t *variables, struct mb_error *err);

/* The runtime's Jinja helper, for making scopes. Borrowed. */
struct mb_templar *mb_runtime_templar(const struct mb_runtime *runtime);

/* What runs Ansible's own plugins: see plugin/worker.h. Borrowed. */
struct mb_plugins *mb_runtime_plugins(const struct mb_runtime *runtime);

/* The Ansible whose modules are used, borrowed. MB_ERR_NOT_FOUND if there is none. */
const struct mb_installation *mb_runtime_installation(struct mb_runtime *runtime,
                                                      struct mb_error *err);

/* Later tasks find and read their modules anew. If that cannot be, it is a warning. */
void mb_runtime_reload_modules(struct mb_runtime *runtime);

bool mb_has_console(const struct mb_runtime *runtime);

/* Waits until no other task has the console, and returns it. NULL, with nothing to release, if
 * there is none. */
mb_waits const struct mb_console *mb_console_acquire(struct mb_runtime *runtime);
void mb_console_release(struct mb_runtime *runtime);

/* Fills in the empty `answer` with a line. False if the run is cancelled first. */
mb_waits bool mb_console_ask(struct mb_runtime *runtime, const char *question,
                             struct mb_buf *answer);

/* Says that a host has no more tasks, so that its idle links can close now. */
void mb_runtime_release_host(struct mb_runtime *runtime, const char *host);

/* Closes the links and runs the loop until they are gone. Call it from outside any coroutine. */
void mb_runtime_free(struct mb_runtime *runtime);

/* Checks, contacting no host, that a task of this name can run: the module exists, and modball has
 * its controller half if it needs one. `args` may be NULL or hold templates; only its keys count.
 */
int mb_task_check(struct mb_runtime *runtime, const char *module, const json_t *args,
                  const struct mb_search *search, struct mb_error *err);

/* The module's full name after redirects, or `module` itself if there is none. Borrowed. */
const char *mb_task_resolve(struct mb_runtime *runtime, const char *module,
                            const struct mb_search *search);

/* Whether one of Ansible's action plugins serves the task. */
bool mb_task_has_plugin(struct mb_runtime *runtime, const char *module,
                        const struct mb_search *search);

/* Whether that plugin runs once for all hosts. One that cannot be loaded within
 * `timeout` seconds does not, and so fails on each. */
mb_waits bool mb_task_bypasses_host_loop(struct mb_runtime *runtime, const char *module,
                                         const struct mb_search *search, unsigned timeout);

/* Whether the name is that of a module or an action, be it one that cannot run. */
bool mb_module_exists(struct mb_runtime *runtime, const char *module,
                      const struct mb_search *search);

/* Whether all that a task of this name does happens on its host. */
bool mb_module_stays_on_host(struct mb_runtime *runtime, const char *module,
                             const struct mb_search *search);

/* Whether none of it does, so that the task's `target` may be NULL. */
bool mb_module_contacts_no_host(struct mb_runtime *runtime, const char *module,
                                const struct mb_search *search);

/* The argument that this module evaluates itself, or NULL. It must be left untemplated: a host's
 * text that was pasted into it would be run as code. */
const char *mb_task_expression_argument(const char *module);

/* Runs a task, and fills in the empty `result`, all but its time. This fails only for want of
 * memory: every other failure is a result. */
mb_waits int mb_task_run(struct mb_runtime *runtime, const struct mb_task *task,
                         struct mb_result *result, struct mb_error *err);

/* Due once a result has been judged: removes from the host what was kept in case it failed. */
mb_waits void mb_prune_kept(struct mb_runtime *runtime, const struct mb_task *task,
                            struct mb_result *result, bool has_failed);

/* Who a task runs as; NULL if that is a login user whom the settings do not name. */
const char *mb_task_user(const struct mb_task *task);

/* A failed result that says what `cause` does, or an unreachable one: a new reference, or NULL. */
json_t *mb_result_from_error(const struct mb_error *cause);

/* The status that a result's unreachable, failed, skipped and changed members amount to. */
enum mb_status mb_status_of(const json_t *value);
const char *mb_status_name(enum mb_status status);

static inline bool mb_is_failure(enum mb_status status)
{
    return status == MB_STATUS_FAILED || status == MB_STATUS_UNREACHABLE;
}

/* What may be shown of a no_log result: a new reference, or NULL when out of memory. */
json_t *mb_result_censored(const json_t *value);

#endif
