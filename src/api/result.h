/* One host's result, as a callback sees it. */
#ifndef MB_API_RESULT_H
#define MB_API_RESULT_H

#include "api/handle.h"

struct modball_result {
    const struct modball *handle;
    const char *host;
    const struct mb_result *inner;
    const json_t *value;  /* what may be shown of inner->value */
    struct mb_strv texts; /* those made for the caller, which last as long as the result */
};

#endif
