/* ssh_config files and ssh's command-line options, as lines; and which lines apply to a host. */
#ifndef MB_TRANSPORT_SSH_CONFIG_SSH_CONFIG_H
#define MB_TRANSPORT_SSH_CONFIG_SSH_CONFIG_H

#include "base/strv.h"
#include "transport/ssh_config/keywords.h"

#define MB_SSH_SYSTEM_DIR "/etc/ssh"
#define MB_SSH_SYSTEM_CONFIG MB_SSH_SYSTEM_DIR "/ssh_config"

struct mb_ssh_line {
    const struct mb_ssh_keyword *keyword; /* NULL if we do not know it */
    char *name;
    struct mb_strv args;
    const char *path;
    size_t number; /* 0 for an option */
    bool leads;    /* an option that beats the endpoint's own settings */
    /* Not 0 for a line that stands for a whole file: the index just past that file's lines. */
    size_t end;
};

/* `{0}` is valid and empty. */
struct mb_ssh_config {
    struct mb_ssh_line *lines;
    size_t count;
    struct mb_strv paths;
    struct mb_strv watched; /* the files that were read or looked for, and the folders of globs */
    uint64_t stamp;         /* of those, before they were read */
};

/* Adds a file's lines. Include finds relative names in `include_dir`, and is passed over if that is
 * NULL. mb_ssh_config_parse() changes `text`. */
int mb_ssh_config_read(struct mb_ssh_config *config, const char *path, const char *include_dir,
                       struct mb_error *err);
int mb_ssh_config_parse(struct mb_ssh_config *config, const char *path, char *text,
                        const char *include_dir, struct mb_error *err);

/* Fails for a file that somebody else could change, as ssh does for all but the one of -F and the
 * system's. */
int mb_ssh_config_check_owner(const char *path, struct mb_error *err);

/* Notes a path that has a bearing on `config`. Reading does so for the files that it touches. */
void mb_ssh_config_watch(struct mb_ssh_config *config, const char *path);
bool mb_ssh_config_is_current(const struct mb_ssh_config *config);

/* Adds the lines that ssh's options stand for. *file is set to the value of -F, within `words`. */
int mb_ssh_config_add_options(struct mb_ssh_config *config, const struct mb_strv *words,
                              bool leading, const char **file, struct mb_error *err);

void mb_ssh_config_free(struct mb_ssh_config *config);

/* The lines that apply to one host, in order, borrowed. The caller frees `lines`. */
struct mb_ssh_selection {
    const struct mb_ssh_line **lines;
    size_t count;
};

/* Adds the lines for `host`. A Match line that we cannot rule out is added itself, without the
 * lines under it. */
int mb_ssh_config_select(const struct mb_ssh_config *config, const char *host,
                         struct mb_ssh_selection *selection, struct mb_error *err);

/* The first line with that keyword, which is the one that counts; or NULL. */
const struct mb_ssh_line *mb_ssh_find(const struct mb_ssh_selection *selection,
                                      const char *keyword);
const char *mb_ssh_value(const struct mb_ssh_selection *selection, const char *keyword);

static inline bool mb_ssh_line_is(const struct mb_ssh_line *line, const char *keyword)
{
    return line->keyword && mb_streq(line->keyword->name, keyword);
}

/* Puts the line's place in front of the message in `err`, and returns -1. */
int mb_ssh_line_failed(const struct mb_ssh_line *line, struct mb_error *err);

#endif
