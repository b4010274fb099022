/* From a module's name to a payload file: what `modball pack` and modball_pack() do. */
#ifndef MB_ACTION_PACK_H
#define MB_ACTION_PACK_H

#include "base/log.h"
#include "data/json.h"

struct mb_config;

/* All borrowed. */
struct mb_pack_order {
    const struct mb_config *config;
    const struct mb_log *log; /* may be NULL */
    const char *module;
    json_t *args;          /* a mapping, which may be changed; or NULL to parse `args_text` */
    const char *args_text; /* as mb_args_parse() takes it */
    bool check_mode;
    const char *stub_arch; /* NULL for a #! line in front */
    const char *path;
};

int mb_pack_file(const struct mb_pack_order *order, struct mb_error *err);

#endif
