/* The table of `modball kept`. */
#ifndef MB_CLI_REPORT_KEPT_H
#define MB_CLI_REPORT_KEPT_H

#include "data/json.h"

/* The result of MB_KEPT_ACTION as rows of a table, below its heading if `is_first`. Returns how
 * many. */
size_t cli_list_kept(const char *host, const json_t *value, bool is_first);

#endif
