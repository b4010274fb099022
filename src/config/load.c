/* Finds settings where Ansible looks for them: a file, the environment, and password files. */
#include "config/internal.h"

#include "base/capture.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "data/textfile.h"

#include <sys/stat.h>
#include <unistd.h>

static void add_named_file(struct mb_strv *candidates, const struct mb_log *log)
{
    const char *named = getenv("ANSIBLE_CONFIG");

    if (!named || !*named)
        return;
    mb_auto_free char *path = mb_expand_home(named);
    if (path && access(path, F_OK) < 0)
        mb_log(log, MB_LOG_WARNING, NULL, "ANSIBLE_CONFIG names %s, which does not exist", path);
    mb_strv_adopt(candidates,
                  path && mb_is_dir(path) ? mb_path_join(path, "ansible.cfg") : mb_take(&path));
}

/* Whoever can write an ansible.cfg can run commands as its reader. */
static bool is_planted(const char *path)
{
    struct stat status;

    return mb_streq(path, "./ansible.cfg") && (stat(".", &status) < 0 || status.st_mode & S_IWOTH);
}

static int find_file(struct mb_config *config, const struct mb_log *log, struct mb_error *err)
{
    mb_auto_strv struct mb_strv candidates = {0};

    add_named_file(&candidates, log);
    size_t named = candidates.count;
    mb_strv_add(&candidates, "./ansible.cfg");
    mb_strv_adopt(&candidates, mb_expand_home("~/.ansible.cfg"));
    mb_strv_add(&candidates, "/etc/ansible/ansible.cfg");
    if (mb_strv_check(&candidates, err) < 0)
        return -1;
    for (size_t i = 0; i < candidates.count; i++) {
        const char *path = candidates.items[i];
        if (access(path, F_OK) < 0)
            continue;
        if (access(path, R_OK) < 0)
            mb_log(log, MB_LOG_WARNING, NULL, "ignoring %s, which cannot be read", path);
        else if (i >= named && is_planted(path))
            mb_log(log, MB_LOG_WARNING, NULL,
                   "ignoring ansible.cfg, since anyone may write to this folder; "
                   "run chmod o-w on the folder, or name the file in ANSIBLE_CONFIG");
        else
            return (config->file = mb_absolute_path(path, err)) ? 0 : -1;
    }
    return 0;
}

static int read_file(struct mb_config *config, struct mb_error *err)
{
    struct mb_buf text = {0};
    int status = config->file ? mb_read_text(config->file, &text, err) : 0;

    if (status == 0 && text.len)
        status = mb_config_parse(config, text.data, config->file, err);
    mb_buf_wipe(&text);
    return status;
}

static int read_environment(struct mb_config *config, struct mb_error *err)
{
    struct mb_config_offer offer = {.origin = MB_FROM_ENVIRONMENT};

    for (size_t index = 0; index < mb_settings_count; index++) {
        const char *const *names = mb_settings[index].environment;
        for (offer.alias = 0; names && names[offer.alias]; offer.alias++) {
            offer.text = getenv(names[offer.alias]);
            /* An empty value undoes the file's, where it can mean "none". */
            enum mb_setting_type type = mb_settings[index].type;
            bool may_be_empty = index >= MB_CFG_COUNT || type >= MB_TYPE_LIST ||
                                type == MB_TYPE_PATH ||
                                (type == MB_TYPE_STRING && !mb_settings[index].fallback);
            if (offer.text && (*offer.text || may_be_empty) &&
                mb_config_offer(config, index, &offer, err) < 0)
                return mb_fail_within(err, "%s", names[offer.alias]);
        }
    }
    mb_config_note_unhonoured_environment(config);

    const char *no_color = getenv("NO_COLOR");
    offer = (struct mb_config_offer){.text = "true", .origin = MB_FROM_ENVIRONMENT};
    return no_color && *no_color ? mb_config_offer(config, MB_CFG_NOCOLOR, &offer, err) : 0;
}

struct mb_config *mb_config_load(const struct mb_log *log, struct mb_error *err)
{
    struct mb_config *config = mb_config_allocate(err);

    if (!config)
        return NULL;
    /* The strongest come first, so that a value that they beat is not even checked. Also, some
     * defaults follow ANSIBLE_HOME. */
    if (find_file(config, log, err) < 0 || read_environment(config, err) < 0 ||
        read_file(config, err) < 0 || mb_config_apply_defaults(config, err) < 0 ||
        mb_strv_check(&config->warnings, err) < 0) {
        mb_config_free(config);
        return NULL;
    }
    return config;
}

static char *trim_lines(char *text)
{
    for (size_t len = strlen(text); len && text[len - 1] == '\n';)
        text[--len] = '\0';
    return text + strspn(text, "\n");
}

/* Returns the password, within `secret`. As in Ansible, a plain file loses the white space at both
 * ends, while stdin and a script's output lose only line ends. */
static char *read_secret(const char *path, struct mb_buf *secret, struct mb_error *err)
{
    bool is_stdin = mb_streq(path, "-"), is_script = !is_stdin && mb_is_executable(path);
    int status = is_stdin    ? mb_read_fd(STDIN_FILENO, "stdin", MB_MAX_TEXT_FILE, secret, err)
                 : is_script ? mb_capture(NULL, path, NULL, NULL, secret, err)
                             : mb_read_file(path, MB_MAX_TEXT_FILE, secret, err);

    if (status < 0 || mb_clean_text(secret, path, err) < 0)
        return NULL;

    char *password =
        !secret->len ? NULL : (is_stdin || is_script ? trim_lines : mb_trim)(secret->data);
    if (!password || !*password)
        return mb_fail_null(err, MB_ERR_INPUT, "%s gives an empty password", path);
    return password;
}

static int read_password(struct mb_config *config, enum mb_setting id, enum mb_setting file_id,
                         struct mb_error *err)
{
    const char *path = mb_config_string(config, file_id);
    struct mb_buf secret = {0};

    if (!path || mb_config_origin(config, id) == MB_FROM_CALLER)
        return 0;

    const char *password = read_secret(path, &secret, err);
    int status = password ? mb_config_set(config, id, password, err) : -1;
    mb_buf_wipe(&secret);
    return status;
}

int mb_config_read_passwords(struct mb_config *config, struct mb_error *err)
{
    if (read_password(config, MB_CFG_PASSWORD, MB_CFG_PASSWORD_FILE, err) < 0)
        return -1;
    return read_password(config, MB_CFG_BECOME_PASSWORD, MB_CFG_BECOME_PASSWORD_FILE, err);
}
