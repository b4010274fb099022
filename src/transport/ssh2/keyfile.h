/* What can be told of an identity file without its passphrase. */
#ifndef MB_TRANSPORT_SSH2_KEYFILE_H
#define MB_TRANSPORT_SSH2_KEYFILE_H

#include "transport/ssh_config/blob.h"

struct mb_keyfile {
    char *path;
    struct mb_buf text;   /* the private key; empty if there is none to use */
    struct mb_buf public; /* empty if it is not known */
    char *public_path;    /* a .pub file that was seen to hold the same key, or NULL */
    struct mb_key_type type;
    const char *defect; /* why ssh would not use it either, or NULL */
    bool exists, encrypted, has_certificate;
    bool is_exotic; /* its format or its cipher is one that libssh2 may lack */
    uint64_t stamp;
    struct mb_keyfile *older; /* the version that this one replaced, which a login may be using */
};

/* Fails only when out of memory. */
struct mb_keyfile *mb_keyfile_load(const char *path, struct mb_error *err);

/* Whether neither the file nor its certificate has changed since it was loaded. */
bool mb_keyfile_is_current(const struct mb_keyfile *key);

/* Fills in what key->text tells. */
void mb_keyfile_parse(struct mb_keyfile *key);

/* Wipes the private key, and frees the older versions too. */
void mb_keyfile_free(void *keyfile);

#endif
