#include "transport/ssh_config/known_hosts.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "data/textfile.h"
#include "transport/ssh_config/pattern.h"
#include "transport/ssh_config/stamp.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLANKS " \t"
#define HASHED "|1|"

static void digest_padded(const uint8_t *salt, uint8_t pad, const void *data, size_t len,
                          uint8_t *digest)
{
    uint8_t block[SHA1_BLOCK_LENGTH];
    SHA1_CTX context;

    for (size_t i = 0; i < sizeof block; i++)
        block[i] = pad ^ (i < SHA1_DIGEST_LENGTH ? salt[i] : 0);
    SHA1Init(&context);
    SHA1Update(&context, block, sizeof block);
    SHA1Update(&context, data, len);
    SHA1Final(digest, &context);
}

/* HMAC-SHA1, keyed with the salt. */
static void hash_name(const uint8_t *salt, const char *name, uint8_t *hash)
{
    uint8_t inner[SHA1_DIGEST_LENGTH];

    digest_padded(salt, 0x36, name, strlen(name), inner);
    digest_padded(salt, 0x5c, inner, sizeof inner, hash);
}

static bool decode_digest(const char *text, size_t len, uint8_t *digest)
{
    mb_auto_buf struct mb_buf bytes = {0};

    if (!mb_decode_base64(&bytes, text, len) || bytes.len != SHA1_DIGEST_LENGTH)
        return false;
    memcpy(digest, bytes.data, bytes.len);
    return true;
}

static char *next_word(char **cursor)
{
    char *word = *cursor + strspn(*cursor, BLANKS), *end = word + strcspn(word, BLANKS);

    *cursor = end + strspn(end, BLANKS);
    *end = '\0';
    return word;
}

/* False for a line that lists no key. entry->key.failed tells of a failed allocation. */
static bool parse_line(char *line, struct mb_known_key *entry)
{
    char *names = next_word(&line);

    if (*names == '@') {
        if (mb_streq(names, "@revoked"))
            entry->marker = MB_KEY_REVOKED;
        else if (mb_streq(names, "@cert-authority"))
            entry->marker = MB_KEY_AUTHORITY;
        else
            return false;
        names = next_word(&line);
    }
    if (*names == '#' || !mb_key_parse_text(line, &entry->key))
        return false;
    const char *salt = mb_after(names, HASHED);
    if (salt) {
        const char *bar = strchr(salt, '|');
        return bar && decode_digest(salt, (size_t)(bar - salt), entry->salt) &&
               decode_digest(bar + 1, strlen(bar + 1), entry->hash);
    }
    mb_lower(names);
    entry->patterns = strdup(names);
    entry->key.failed |= !entry->patterns;
    return entry->patterns != NULL;
}

static void free_key(struct mb_known_key *key)
{
    mb_buf_free(&key->key);
    free(key->patterns);
}

/* Takes over what `key` holds, even on failure. */
static int add_key(struct mb_known_keys *keys, struct mb_known_key *key, struct mb_error *err)
{
    if (key->key.failed || !mb_grow(&keys->items, keys->count, sizeof *keys->items)) {
        free_key(key);
        return mb_fail_memory(err);
    }
    keys->items[keys->count++] = *key;
    return 0;
}

void mb_known_keys_free(struct mb_known_keys *keys)
{
    for (size_t i = 0; i < keys->count; i++)
        free_key(&keys->items[i]);
    free(keys->items);
    *keys = (struct mb_known_keys){0};
}

static int take_line(struct mb_known_hosts *file, char *line, struct mb_error *err)
{
    struct mb_known_key entry = {.path = file->path, .line = ++file->lines};

    if (parse_line(line, &entry) || entry.key.failed)
        return add_key(&file->keys, &entry, err);
    free_key(&entry);
    return 0;
}

int mb_known_hosts_parse(struct mb_known_hosts *file, struct mb_buf *text, struct mb_error *err)
{
    /* A crash leaves runs of NUL in a file. They must cost no more than their own line. */
    if (text->len && (unsigned char)text->data[0] < 0xfe) {
        for (char *nul = text->data; (nul = memchr(nul, 0, text->data + text->len - nul));)
            *nul = ' ';
    }
    if (mb_clean_text(text, file->path, err) < 0)
        return -1;
    for (char *rest = text->data; rest && *rest;) {
        if (take_line(file, strsep(&rest, "\n"), err) < 0)
            return -1;
    }
    return 0;
}

static int read_keys(struct mb_known_hosts *file, struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};
    uint64_t stamp = mb_stamp_file(0, file->path);

    mb_known_keys_free(&file->keys);
    file->lines = 0;
    if (access(file->path, R_OK) == 0 &&
        (mb_read_file(file->path, MB_MAX_TEXT_FILE, &text, err) < 0 ||
         mb_known_hosts_parse(file, &text, err) < 0))
        return -1;
    file->stamp = stamp;
    return 0;
}

struct mb_known_hosts *mb_known_hosts_load(const char *path, struct mb_error *err)
{
    struct mb_known_hosts *file = calloc(1, sizeof *file);

    if (!file || !(file->path = strdup(path)))
        mb_fail_memory(err);
    else if (read_keys(file, err) == 0)
        return file;
    mb_known_hosts_free(file);
    return NULL;
}

int mb_known_hosts_refresh(struct mb_known_hosts *file, struct mb_error *err)
{
    return mb_stamp_file(0, file->path) == file->stamp ? 0 : read_keys(file, err);
}

static bool lists_name(const struct mb_known_key *entry, const char *name)
{
    uint8_t hash[SHA1_DIGEST_LENGTH];

    if (entry->patterns)
        return mb_ssh_match_list(entry->patterns, name);
    hash_name(entry->salt, name, hash);
    return memcmp(hash, entry->hash, sizeof hash) == 0;
}

int mb_known_hosts_find(const struct mb_known_hosts *file, const char *name,
                        struct mb_known_keys *found, struct mb_error *err)
{
    for (size_t i = 0; i < file->keys.count; i++) {
        const struct mb_known_key *entry = &file->keys.items[i];
        if (!lists_name(entry, name))
            continue;
        struct mb_known_key copy = {
            .path = entry->path, .line = entry->line, .marker = entry->marker};
        mb_buf_add(&copy.key, entry->key.data, entry->key.len);
        if (add_key(found, &copy, err) < 0)
            return -1;
    }
    return 0;
}

enum mb_key_verdict mb_known_keys_judge(const struct mb_known_keys *found, struct mb_blob key,
                                        const struct mb_known_key **why)
{
    enum mb_key_verdict verdict = MB_KEY_IS_UNKNOWN;

    for (size_t i = 0; i < found->count; i++) {
        const struct mb_known_key *entry = &found->items[i];
        bool same = mb_blob_equal(mb_blob_of(&entry->key), key);
        enum mb_key_verdict says = MB_KEY_IS_UNKNOWN;
        if (entry->marker == MB_KEY_PLAIN)
            says = same ? MB_KEY_IS_KNOWN : MB_KEY_IS_CHANGED;
        else if (entry->marker == MB_KEY_REVOKED && same)
            says = MB_KEY_IS_REVOKED;
        if (says > verdict) {
            verdict = says;
            *why = entry;
        }
    }
    return verdict;
}

static int add_hashed_name(struct mb_buf *line, const char *name, struct mb_error *err)
{
    uint8_t salt[SHA1_DIGEST_LENGTH], hash[SHA1_DIGEST_LENGTH];

    if (getentropy(salt, sizeof salt) < 0)
        return mb_fail_errno(err, "cannot get random bytes");
    hash_name(salt, name, hash);
    mb_buf_add_str(line, HASHED);
    mb_add_base64(line, salt, sizeof salt);
    mb_buf_add_char(line, '|');
    mb_add_base64(line, hash, sizeof hash);
    return 0;
}

static int append_line(const char *path, const struct mb_buf *line, struct mb_error *err)
{
    mb_auto_free char *folder = mb_dirname(path);
    char last = '\n';

    if (folder && mb_streq(mb_basename(folder), ".ssh"))
        (void)mkdir(folder, 0700);
    mb_auto_fd int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    if (fd < 0 || (size > 0 && pread(fd, &last, 1, size - 1) < 0) ||
        (last != '\n' && mb_write_all(fd, "\n", 1) < 0) ||
        mb_write_all(fd, line->data, line->len) < 0)
        return mb_fail_errno(err, "cannot add the host's key to %s", path);
    return 0;
}

int mb_known_hosts_add(struct mb_known_hosts *file, const char *name, bool hashed,
                       struct mb_blob key, struct mb_error *err)
{
    mb_auto_buf struct mb_buf line = {0};

    /* A name that would read back as a pattern, or as more than one field, is safe when hashed. */
    if (!hashed && !strpbrk(name, "*?!,#@| \t\r\n"))
        mb_buf_add_str(&line, name);
    else if (add_hashed_name(&line, name, err) < 0)
        return -1;
    mb_buf_add_char(&line, ' ');
    mb_key_add_text(&line, key);
    mb_buf_add_char(&line, '\n');
    if (mb_buf_check(&line, err) < 0)
        return -1;
    int status = append_line(file->path, &line, err);
    /* Reading it all again after each new host would be quadratic. */
    file->stamp = mb_stamp_file(0, file->path);
    return mb_known_hosts_parse(file, &line, err) < 0 ? -1 : status;
}

void mb_known_hosts_free(struct mb_known_hosts *file)
{
    if (!file)
        return;
    mb_known_keys_free(&file->keys);
    free(file->path);
    free(file);
}
