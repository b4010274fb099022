/* What the zip reader and writer share: the constants of PKWARE's APPNOTE.TXT. */
#ifndef MB_FORMAT_ZIP_FORMAT_H
#define MB_FORMAT_ZIP_FORMAT_H

#define ZIP_LOCAL_MAGIC "PK\3\4"
#define ZIP_ENTRY_MAGIC "PK\1\2"
#define ZIP_END_MAGIC "PK\5\6"

enum {
    ZIP_MAGIC_SIZE = 4,
    ZIP_LOCAL_SIZE = 30,
    ZIP_ENTRY_SIZE = 46,
    ZIP_END_SIZE = 22,
    ZIP_MAX_COMMENT = 0xffff,

    ZIP_STORED = 0,
    ZIP_DEFLATED = 8,
    ZIP_FLAG_ENCRYPTED = 1,
    ZIP_FLAG_UTF8 = 0x800,
    ZIP_SYSTEM_UNIX = 3,
};

#endif
