/* The values of -e. */
#ifndef MB_CLI_EXTRA_VARS_H
#define MB_CLI_EXTRA_VARS_H

#include "config/config.h"
#include "data/json.h"

/* Merges them in order, into a new mapping. The loader of `config` must have its vault's secrets.
 */
json_t *cli_read_extra_vars(const struct mb_config *config, const struct mb_strv *given,
                            struct mb_error *err);

#endif
