/* The modules of python/, any of which a helper may import. */
#ifndef MB_PLUGIN_SOURCES_H
#define MB_PLUGIN_SOURCES_H

#include "data/json.h"

/* A new mapping from each one's name to its text, or NULL when out of memory. */
json_t *mb_python_sources(void);

#endif
