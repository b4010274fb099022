/* The inside of an mb_runtime, for the action layer alone. */
#ifndef MB_ACTION_RUNTIME_H
#define MB_ACTION_RUNTIME_H

#include "action/task.h"
#include "config/config.h"
#include "module/finder.h"

struct mb_runtime {
    struct mb_scheduler *scheduler;
    const struct mb_config *config;
    struct mb_runtime_hooks hooks;
    struct mb_finder *finder;
    struct mb_packer *packer;
    struct mb_retired_modules *retired; /* what those two were before a reload */
    struct mb_stubs *stubs;
    struct mb_templar *templar;
    struct mb_engine *engine;
    struct mb_plugins *plugins;
    json_t *bypassing;   /* by action plugin, whether it has BYPASS_HOST_LOOP */
    json_t *environment; /* of every task, beneath its own; or NULL */
    json_t *checksums;   /* of local files, by identity and age */
    struct mb_wait_queue checksum_waiters, held_back;
    json_t *python_tasks; /* borrowed: see python_needs.h */
    size_t python_tasks_told;
    struct mb_semaphore console_turn;
    bool held, warned_of_kept;
};

/* mb_find_module() for a task. */
const struct mb_module *mb_runtime_find_module(struct mb_runtime *runtime, const char *name,
                                               const struct mb_search *search,
                                               struct mb_error *err);

#endif
