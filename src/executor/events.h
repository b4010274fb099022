/* What a run tells its caller as it goes. */
#ifndef MB_EXECUTOR_EVENTS_H
#define MB_EXECUTOR_EVENTS_H

#include "action/task.h"

struct mb_hosts;
struct mb_node;

/* What became of one host's tasks. */
struct mb_recap {
    size_t ok, changed, unreachable, failed, skipped, rescued, ignored;
};

/* A task that is starting on some hosts. */
struct mb_heading {
    const struct mb_node *node;
    const char *role; /* or NULL */
    const char *name;
    bool is_handler;
    size_t hosts;
};

/* A result, or a step towards one. The receiver must censor `result` under `no_log`. */
struct mb_report {
    const struct mb_node *node;
    const char *host;
    const char *delegate; /* or NULL */
    const char *task;     /* its name, or else its module's */
    const char *module;
    const struct mb_result *result;
    const json_t *label; /* of a loop's item; NULL under no_log */
    bool no_log;
    bool is_include;
    bool looped;  /* `result` sums up items that were each reported */
    bool ignored; /* a failure that the host survives */
};

/* Any may be NULL. Each is called from a coroutine, with what is borrowed for the length of the
 * call.
 */
struct mb_play_events {
    /* An entry of vars_prompt, evaluated, is about to be asked for. */
    void (*prompt)(void *context, json_t *entry);
    /* A play starts on a batch of hosts, which is empty if none matched. */
    void (*play)(void *context, const char *name, const struct mb_hosts *batch);
    /* The reports that follow are of this task. Where hosts are not in step, it comes again
     * whenever the last one was of another. */
    void (*task)(void *context, const struct mb_heading *heading);
    void (*started)(void *context, const struct mb_node *task, const char *host);
    /* An async job has been running for another `poll` seconds, or has ended. */
    void (*polled)(void *context, const struct mb_report *report, bool has_ended);
    void (*retry)(void *context, const struct mb_report *report, unsigned retries_left);
    void (*item)(void *context, const struct mb_report *report);
    /* Before the result that does so, and also if the handler was notified already. */
    void (*notified)(void *context, const struct mb_report *report, const struct mb_node *handler,
                     const char *name);
    void (*result)(void *context, const struct mb_report *report);
    /* `tree` is what an include has brought. */
    void (*included)(void *context, const struct mb_node *tree, const struct mb_strv *hosts);
    /* A line for those who ask for detail. */
    void (*note)(void *context, const char *text);
    /* Failures end the run early. */
    void (*halted)(void *context, const char *reason);
    /* At the end, for each host that had a task, by name. */
    void (*recap)(void *context, const char *host, const struct mb_recap *tally);
    /* After those. `custom_stats` are set_stats', by host or under "_run", or else NULL. */
    void (*finished)(void *context, json_t *custom_stats);
};

#endif
