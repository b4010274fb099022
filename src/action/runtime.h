/* The inside of an mb_runtime, for the action layer alone. */
#ifndef MB_ACTION_RUNTIME_H
#define MB_ACTION_RUNTIME_H

#include "action/task.h"
#include "base/list.h"
#include "config/config.h"

struct mb_runtime {
    uv_loop_t *loop;
    const struct mb_config *config;
    struct mb_runtime_hooks hooks;
    struct mb_finder *finder;
    struct mb_packer *packer;
    struct mb_stubs *stubs;
    struct mb_templar *templar;
    struct mb_engine *engine;
    struct mb_list calls; /* the tasks in progress */
    json_t *checksums;    /* of local files, by identity and age */
    bool cancelled, warned_of_kept;
};

#endif
