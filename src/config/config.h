/* Settings: their defaults, then ansible.cfg, then the environment, then the command line.
 *
 * A value is checked when it is loaded or set, so the getters cannot fail. What they return is
 * borrowed, and lasts until that setting is set again.
 */
#ifndef MB_CONFIG_CONFIG_H
#define MB_CONFIG_CONFIG_H

#include "base/strv.h"

/* settings.c gives each one's default and its names in the file and the environment. */
enum mb_setting {
    /* Lists. Paths have ~ and $VARIABLES expanded, and those from a file start from its folder. */
    MB_CFG_INVENTORY,
    MB_CFG_INVENTORY_IGNORE_EXTENSIONS,
    MB_CFG_INVENTORY_IGNORE_PATTERNS,
    MB_CFG_INVENTORY_ENABLED,
    MB_CFG_INVENTORY_PLUGINS,
    MB_CFG_VARS_ENABLED,
    MB_CFG_VARS_PLUGINS,
    MB_CFG_YAML_EXTENSIONS,
    MB_CFG_PRECEDENCE,
    MB_CFG_MODULE_PATH, /* -M, which comes before even a playbook's library/ */
    MB_CFG_LIBRARY,
    MB_CFG_MODULE_UTILS,
    MB_CFG_COLLECTIONS_PATH,
    MB_CFG_ROLES_PATH,
    MB_CFG_ACTION_PLUGINS,
    MB_CFG_CALLBACK_PLUGINS,
    MB_CFG_CALLBACKS_ENABLED,
    MB_CFG_FILTER_PLUGINS,
    MB_CFG_LOOKUP_PLUGINS,
    MB_CFG_TEST_PLUGINS,
    MB_CFG_STUB_DIRS,
    MB_CFG_TAGS,
    MB_CFG_SKIP_TAGS,
    MB_CFG_VAULT_IDS,

    /* Strings. */
    MB_CFG_CONNECTION,
    MB_CFG_ADDRESS, /* only a host's variable gives it */
    MB_CFG_REMOTE_USER,
    MB_CFG_PASSWORD,
    MB_CFG_PASSWORD_FILE,
    MB_CFG_PRIVATE_KEY_FILE,
    MB_CFG_KNOWN_HOSTS,
    MB_CFG_SSH_CONFIG,
    MB_CFG_SSH_EXECUTABLE,
    MB_CFG_SSH_ARGS,
    MB_CFG_SSH_COMMON_ARGS,
    MB_CFG_SSH_EXTRA_ARGS,
    MB_CFG_CONTAINERS, /* a run of settings that need no names here */
    MB_CFG_CONTAINERS_LAST = MB_CFG_CONTAINERS + 28,
    MB_CFG_BECOME_METHOD,
    MB_CFG_BECOME_USER,
    MB_CFG_BECOME_PASSWORD,
    MB_CFG_BECOME_PASSWORD_FILE,
    MB_CFG_BECOME_EXE,
    MB_CFG_BECOME_FLAGS,
    MB_CFG_VAULT_PASSWORD, /* only a caller of the library gives it */
    MB_CFG_VAULT_PASSWORD_FILE,
    MB_CFG_VAULT_IDENTITY,
    MB_CFG_DUPLICATE_KEYS, /* "warn", "error" or "ignore" */
    MB_CFG_INTERPRETER,
    MB_CFG_REMOTE_TMP,
    MB_CFG_CARRY_PYTHON,
    MB_CFG_ANSIBLE_ROOT,
    MB_CFG_ANSIBLE_HOME,
    MB_CFG_PLUGIN_FILTERS,
    MB_CFG_RUN_VARS_PLUGINS, /* "demand" or "start" */
    MB_CFG_HOST_GROUP_VARS_STAGE,
    MB_CFG_PLAYBOOK_DIR,
    MB_CFG_MODULE_NAME,
    MB_CFG_MODULE_ARGS,
    MB_CFG_EXECUTABLE, /* the shell of the `shell` module */
    MB_CFG_SYSLOG_FACILITY,
    MB_CFG_TARGET_LOG_INFO,
    MB_CFG_DEBUG,
    MB_CFG_SOCKET,
    MB_CFG_SELINUX_SPECIAL_FS,
    MB_CFG_STRING_CONVERSION,
    MB_CFG_INTERPRETER_FALLBACK,
    MB_CFG_ANSIBLE_MANAGED,
    MB_CFG_TEMPLATE_RULES,
    MB_CFG_JINJA2_NATIVE,
    MB_CFG_STDOUT_CALLBACK,
    MB_CFG_FACT_CACHING,
    MB_CFG_LOG_PATH,
    MB_CFG_GATHERING,     /* "implicit", "explicit" or "smart" */
    MB_CFG_GATHER_SUBSET, /* these three count only before ansible-core 2.18 */
    MB_CFG_GATHER_TIMEOUT,
    MB_CFG_FACT_PATH,
    MB_CFG_VALIDATE_ACTION_GROUPS,
    MB_CFG_HOST_PATTERN_MISMATCH, /* "warning", "error" or "ignore" */
    MB_CFG_VALID_GROUP_NAMES,     /* "never", "ignore", "always" or "silently" */

    /* Numbers. Times are in seconds. */
    MB_CFG_REMOTE_PORT,
    MB_CFG_TIMEOUT,
    MB_CFG_SSH_RETRIES,
    MB_CFG_BECOME_TIMEOUT,
    MB_CFG_TASK_TIMEOUT,
    MB_CFG_HEARTBEAT,
    MB_CFG_POLL_INTERVAL,
    MB_CFG_FORKS,
    MB_CFG_MAX_OUTPUT, /* bytes; written as 1000, 64K, 64MB, 1GiB */
    MB_CFG_VERBOSITY,

    /* Booleans. */
    MB_CFG_HOST_KEY_CHECKING,
    MB_CFG_ANY_UNPARSED_IS_FAILED,
    MB_CFG_UNPARSED_IS_FAILED,
    MB_CFG_SCAN_SYS_PATH,
    MB_CFG_ASK_PASS,
    MB_CFG_ASK_VAULT_PASS,
    MB_CFG_VAULT_ID_MATCH,
    MB_CFG_BECOME,
    MB_CFG_BECOME_ASK_PASS,
    MB_CFG_BECOME_ALLOW_SAME_USER,
    MB_CFG_KEEP_REMOTE_FILES,
    MB_CFG_KEEP_FAILED,
    MB_CFG_DISPLAY_TRACEBACK,
    MB_CFG_PREFER_NATIVE,
    MB_CFG_REMOTE_CACHE,
    MB_CFG_NO_LOG,
    MB_CFG_NO_TARGET_SYSLOG,
    MB_CFG_DIFF,
    MB_CFG_FORCE_HANDLERS,
    MB_CFG_STRATEGY,
    MB_CFG_HASH_BEHAVIOUR,
    MB_CFG_PRIVATE_ROLE_VARS,
    MB_CFG_FACTS_MODULES,
    MB_CFG_PLAYBOOK_VARS_ROOT,
    MB_CFG_ANY_ERRORS_FATAL,
    MB_CFG_ERROR_ON_MISSING_HANDLER,
    MB_CFG_INJECT_FACTS,
    MB_CFG_DISPLAY_SKIPPED_HOSTS,
    MB_CFG_DISPLAY_OK_HOSTS,
    MB_CFG_SHOW_CUSTOM_STATS,
    MB_CFG_ADHOC_CALLBACKS,
    MB_CFG_NOCOLOR,
    MB_CFG_FORCE_COLOR,

    /* Each become method's own form of the user, password, executable and flags. */
    MB_CFG_SUDO_USER,
    MB_CFG_SUDO_PASSWORD,
    MB_CFG_SUDO_EXE,
    MB_CFG_SUDO_FLAGS,
    MB_CFG_SU_USER,
    MB_CFG_SU_PASSWORD,
    MB_CFG_SU_EXE,
    MB_CFG_SU_FLAGS,
    MB_CFG_DOAS_USER,
    MB_CFG_DOAS_PASSWORD,
    MB_CFG_DOAS_EXE,
    MB_CFG_DOAS_FLAGS,

    MB_CFG_COUNT
};

struct mb_config;
struct mb_data_loader;
struct mb_log;

/* The defaults alone: reads no file and no ANSIBLE_* variable. */
struct mb_config *mb_config_new(struct mb_error *err);

/* The defaults, the first of $ANSIBLE_CONFIG, ./ansible.cfg, ~/.ansible.cfg and
 * /etc/ansible/ansible.cfg that exists, and the environment. `log` takes warnings; it may be NULL.
 */
struct mb_config *mb_config_load(const struct mb_log *log, struct mb_error *err);

/* Warns of each setting in the file or the environment that is not honoured. */
void mb_config_warn(const struct mb_config *config, const struct mb_log *log);

/* The same for a host's variables, once for each name, through the loader's log. `get` gives one's
 * text, or NULL. */
void mb_config_warn_of_variables(const struct mb_config *config,
                                 const char *(*get)(void *context, const char *name),
                                 void *context);

/* Applies the text of an ansible.cfg, cutting it up. `path` is for messages and relative paths. */
int mb_config_parse(struct mb_config *config, char *text, const char *path, struct mb_error *err);

/* Wipes the passwords. */
void mb_config_free(struct mb_config *config);

/* Sets a value as it would be written in the environment. The error says what is wrong with the
 * value, and leaves it to the caller to name the flag. */
int mb_config_set(struct mb_config *config, enum mb_setting id, const char *text,
                  struct mb_error *err);

/* Sets a list to a copy of `items`, as they are. */
int mb_config_set_list(struct mb_config *config, enum mb_setting id, const struct mb_strv *items,
                       struct mb_error *err);

/* Puts the items of `text` in front of a list, as -M does. */
int mb_config_prepend(struct mb_config *config, enum mb_setting id, const char *text,
                      struct mb_error *err);

/* Sets the passwords that have a *_PASSWORD_FILE and no value yet. An executable file is run, and
 * "-" is stdin, so call this only when hosts will be contacted. */
int mb_config_read_passwords(struct mb_config *config, struct mb_error *err);

/* What a command line adds to the vault's settings. Any member may be NULL. */
struct mb_vault_flags {
    const struct mb_strv *ids, *password_files;
    /* Asks the user for a secret. The caller wipes `answer`. */
    int (*ask)(const char *question, struct mb_buf *answer, struct mb_error *err);
};

/* Sets the loader up afresh by the settings. That gets the vault's passwords, which may ask the
 * user or run scripts. `flags` may be NULL, and so may `log`, which is borrowed. */
int mb_config_prepare_loader(struct mb_config *config, const struct mb_vault_flags *flags,
                             const struct mb_log *log, struct mb_error *err);

/* What reads the project's files, and holds the vault's secrets: see data/loader.h. Never NULL. */
struct mb_data_loader *mb_config_loader(const struct mb_config *config);

/* NULL, false, 0 or an empty list for a setting with no value and no default. */
const char *mb_config_string(const struct mb_config *config, enum mb_setting id);
bool mb_config_bool(const struct mb_config *config, enum mb_setting id);
unsigned mb_config_number(const struct mb_config *config, enum mb_setting id);
size_t mb_config_size(const struct mb_config *config, enum mb_setting id);
const struct mb_strv *mb_config_list(const struct mb_config *config, enum mb_setting id);

/* Where a value came from. Each beats those before it. */
enum mb_config_origin {
    MB_FROM_DEFAULT,
    MB_FROM_FILE,
    MB_FROM_ENVIRONMENT,
    MB_FROM_CALLER,
};

enum mb_config_origin mb_config_origin(const struct mb_config *config, enum mb_setting id);

static inline bool mb_config_is_set(const struct mb_config *config, enum mb_setting id)
{
    return mb_config_origin(config, id) != MB_FROM_DEFAULT;
}

static inline bool mb_config_merges_hashes(const struct mb_config *config)
{
    return mb_streq(mb_config_string(config, MB_CFG_HASH_BEHAVIOUR), "merge");
}

/* The file that was read, or NULL. */
const char *mb_config_file(const struct mb_config *config);

#endif
