/* libmodball: packs Ansible modules, and runs them on hosts. libmodball(3) is the manual.
 *
 * A handle serves one thread at a time, except for modball_cancel(), and handles share nothing. The
 * library never prints, exits, or changes the process's signal handling or limits. It copies the
 * strings that it is given, and owns those that it returns.
 */
#ifndef MODBALL_H
#define MODBALL_H

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

struct modball;
struct modball_result;

/* Later versions may add codes. Treat one that you do not know as an error. */
enum modball_code {
    MODBALL_OK = 0,
    MODBALL_HOSTS_FAILED = 1, /* the task ran, and some host failed or was unreachable */
    MODBALL_CANCELLED = 2,    /* the callback or modball_cancel() asked to stop */
    MODBALL_INVALID = 3,      /* malformed input, input past a limit, or a call out of turn */
    MODBALL_NOT_FOUND = 4,    /* no such module, file, host or setting */
    MODBALL_UNSUPPORTED = 5,  /* valid for Ansible, refused by modball */
    MODBALL_NO_MEMORY = 6,
    MODBALL_SYSTEM = 7,
};

enum modball_status {
    MODBALL_STATUS_OK = 0,
    MODBALL_STATUS_CHANGED = 1,
    MODBALL_STATUS_FAILED = 2,
    MODBALL_STATUS_SKIPPED = 3,
    MODBALL_STATUS_UNREACHABLE = 4,
};

/* `result` lasts until this returns. Return 0 to go on, or anything else to cancel the task. */
typedef int modball_result_fn(void *context, struct modball_result *result);

/* `level` is 0 for a warning, else the verbosity that asked for the line. `host` may be NULL. */
typedef void modball_log_fn(void *context, int level, const char *host, const char *line);

/* The version of the library that is loaded, such as "0.2.0". */
const char *modball_version(void);

/* A handle with the default settings, or NULL with errno set. */
struct modball *modball_new(void);

/* Closes the handle's links, and frees it. Takes NULL. Not to be called from a callback. */
void modball_free(struct modball *handle);

/* Why the last call did not return MODBALL_OK, or "". It lasts until the next call. Takes NULL. */
const char *modball_error(const struct modball *handle);

void modball_set_log(struct modball *handle, modball_log_fn *callback, void *context);

/* Reads ansible.cfg and the environment, as modball(1) does. It must come before modball_set(). */
enum modball_code modball_load_config(struct modball *handle);

/* Sets "inventory", "remote_user", "become", "environment" or another setting for later calls. */
enum modball_code modball_set(struct modball *handle, const char *name, const char *value);

/* Writes a payload to `path`. `args` is a JSON object, or NULL for none. `stub_arch` names the CPU
 * whose stub goes in front, or is NULL for a payload that runs under Python. */
enum modball_code modball_pack(struct modball *handle, const char *module, const char *args,
                               const char *stub_arch, const char *path);

/* Runs a task on the hosts that match `pattern`, and returns when all are done. `args` is a JSON
 * object, never templated, or NULL. `callback`, which may be NULL, gets each result as it comes. */
enum modball_code modball_run(struct modball *handle, const char *pattern, const char *module,
                              const char *args, modball_result_fn *callback, void *context);

/* Removes kept payloads, finished jobs and the remote cache from the hosts that match `pattern`,
 * and reports as modball_run() does. Since 0.2. */
enum modball_code modball_clean(struct modball *handle, const char *pattern,
                                modball_result_fn *callback, void *context);

/* Cancels the modball_run() or modball_clean() in progress, or else the next, and returns at once.
 * For any thread, callback or signal handler. The caller still owns the handle, and must not free
 * it until this has returned. Takes NULL. Since 0.2. */
void modball_cancel(struct modball *handle);

enum modball_status modball_result_status(const struct modball_result *result);

/* The field "host", "status", "runner", "kept", "elapsed_ms", "result" (as JSON), or a part of that
 * such as "result.stat.size" or "result.stdout_lines.0". NULL if there is none. `result` owns the
 * text, which lasts as long as it does. */
const char *modball_result_get(struct modball_result *result, const char *field);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
