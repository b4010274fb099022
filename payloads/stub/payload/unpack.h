/* Unpacks a stream of entries into a new directory that only this user can enter. */
#ifndef MB_STUB_PAYLOAD_UNPACK_H
#define MB_STUB_PAYLOAD_UNPACK_H

#include "format/entries.h"

/* Files, links and directories become this user's own, and anything else is left out. */
int unpack_entries(struct mb_entry_reader *reader, const char *dir, struct mb_error *err);

#endif
