#include "config/settings.h"

#include "base/limits.h"
#include "base/text.h"

#include <ctype.h>
#include <strings.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define KEYS(...) .keys = NAMES(__VA_ARGS__)
#define ENV(...) .environment = NAMES(__VA_ARGS__)
#define VARS(...) .variables = NAMES(__VA_ARGS__)
#define CHOICES(...) .choices = NAMES(__VA_ARGS__)

#define PLUGIN_PATH(kind) "~/.ansible/plugins/" kind ":/usr/share/ansible/plugins/" kind

#define BECOME_OPTION(id, kind, method, key, variable, name)                                       \
    [id] = {kind, NULL, KEYS(method "_become_plugin." key), ENV(name),                             \
            VARS("ansible_" method "_" variable)}
#define BECOME_METHOD(METHOD, method)                                                              \
    BECOME_OPTION(MB_CFG_##METHOD##_USER, MB_TYPE_STRING, method, "user", "user",                  \
                  "ANSIBLE_" #METHOD "_USER"),                                                     \
        BECOME_OPTION(MB_CFG_##METHOD##_PASSWORD, MB_TYPE_SECRET, method, "password", "pass",      \
                      "ANSIBLE_" #METHOD "_PASS"),                                                 \
        BECOME_OPTION(MB_CFG_##METHOD##_EXE, MB_TYPE_STRING, method, "executable", "exe",          \
                      "ANSIBLE_" #METHOD "_EXE"),                                                  \
        BECOME_OPTION(MB_CFG_##METHOD##_FLAGS, MB_TYPE_STRING, method, "flags", "flags",           \
                      "ANSIBLE_" #METHOD "_FLAGS")

/* A setting that is added here leaves unhonoured.c, or the list in docs/settings.md. */
const struct mb_setting_spec mb_settings[] = {
    /* Where things are. */
    [MB_CFG_INVENTORY] = {MB_TYPE_PATH_LIST, "/etc/ansible/hosts", KEYS("defaults.inventory"),
                          ENV("ANSIBLE_INVENTORY")},
    [MB_CFG_INVENTORY_IGNORE_EXTENSIONS] =
        {MB_TYPE_LIST, ".pyc, .pyo, .swp, .bak, ~, .rpm, .md, .txt, .rst, .orig, .cfg, .retry",
         KEYS("defaults.inventory_ignore_extensions", "inventory.ignore_extensions"),
         ENV("ANSIBLE_INVENTORY_IGNORE")},
    [MB_CFG_INVENTORY_IGNORE_PATTERNS] = {MB_TYPE_LIST, NULL,
                                          KEYS("defaults.inventory_ignore_patterns",
                                               "inventory.ignore_patterns"),
                                          ENV("ANSIBLE_INVENTORY_IGNORE_REGEX")},
    [MB_CFG_MODULE_PATH] = {.type = MB_TYPE_SEARCH_PATH},
    [MB_CFG_LIBRARY] = {MB_TYPE_SEARCH_PATH, PLUGIN_PATH("modules"), KEYS("defaults.library"),
                        ENV("ANSIBLE_LIBRARY")},
    [MB_CFG_MODULE_UTILS] = {MB_TYPE_SEARCH_PATH, PLUGIN_PATH("module_utils"),
                             KEYS("defaults.module_utils"), ENV("ANSIBLE_MODULE_UTILS")},
    [MB_CFG_COLLECTIONS_PATH] = {MB_TYPE_SEARCH_PATH,
                                 "~/.ansible/collections:/usr/share/ansible/collections",
                                 KEYS("defaults.collections_paths", "defaults.collections_path"),
                                 ENV("ANSIBLE_COLLECTIONS_PATHS", "ANSIBLE_COLLECTIONS_PATH")},
    [MB_CFG_SCAN_SYS_PATH] = {MB_TYPE_BOOL, "true", KEYS("defaults.collections_scan_sys_path"),
                              ENV("ANSIBLE_COLLECTIONS_SCAN_SYS_PATH")},
    [MB_CFG_PLUGIN_FILTERS] = {MB_TYPE_PATH, NULL, KEYS("defaults.plugin_filters_cfg")},
    [MB_CFG_ROLES_PATH] = {MB_TYPE_SEARCH_PATH,
                           "~/.ansible/roles:/usr/share/ansible/roles:/etc/ansible/roles",
                           KEYS("defaults.roles_path"), ENV("ANSIBLE_ROLES_PATH")},
    [MB_CFG_ACTION_PLUGINS] = {MB_TYPE_SEARCH_PATH, PLUGIN_PATH("action"),
                               KEYS("defaults.action_plugins"), ENV("ANSIBLE_ACTION_PLUGINS")},
    [MB_CFG_CALLBACK_PLUGINS] = {MB_TYPE_SEARCH_PATH, PLUGIN_PATH("callback"),
                                 KEYS("defaults.callback_plugins"),
                                 ENV("ANSIBLE_CALLBACK_PLUGINS")},
    [MB_CFG_FILTER_PLUGINS] = {MB_TYPE_SEARCH_PATH, PLUGIN_PATH("filter"),
                               KEYS("defaults.filter_plugins"), ENV("ANSIBLE_FILTER_PLUGINS")},
    [MB_CFG_LOOKUP_PLUGINS] = {MB_TYPE_SEARCH_PATH, PLUGIN_PATH("lookup"),
                               KEYS("defaults.lookup_plugins"), ENV("ANSIBLE_LOOKUP_PLUGINS")},
    [MB_CFG_TEST_PLUGINS] = {MB_TYPE_SEARCH_PATH, PLUGIN_PATH("test"),
                             KEYS("defaults.test_plugins"), ENV("ANSIBLE_TEST_PLUGINS")},
    [MB_CFG_STUB_DIRS] = {MB_TYPE_SEARCH_PATH, NULL, KEYS("modball.stub_dir"),
                          ENV("MODBALL_STUB_DIR")},
    [MB_CFG_ANSIBLE_ROOT] = {MB_TYPE_PATH, NULL, KEYS("modball.ansible_root"),
                             ENV("MODBALL_ANSIBLE_ROOT"), CHOICES("none")},
    [MB_CFG_ANSIBLE_HOME] = {MB_TYPE_PATH, NULL, KEYS("defaults.home"), ENV("ANSIBLE_HOME")},
    [MB_CFG_PLAYBOOK_DIR] = {MB_TYPE_PATH, NULL, KEYS("defaults.playbook_dir"),
                             ENV("ANSIBLE_PLAYBOOK_DIR")},

    /* Reading files. */
    [MB_CFG_DUPLICATE_KEYS] = {MB_TYPE_CHOICE, "warn", KEYS("defaults.duplicate_dict_key"),
                               ENV("ANSIBLE_DUPLICATE_YAML_DICT_KEY"),
                               CHOICES("warn", "error", "ignore")},
    [MB_CFG_YAML_EXTENSIONS] = {MB_TYPE_LIST, ".yml, .yaml, .json",
                                KEYS("defaults.yaml_valid_extensions"),
                                ENV("ANSIBLE_YAML_FILENAME_EXT")},
    [MB_CFG_PRECEDENCE] = {MB_TYPE_LIST,
                           "all_inventory, groups_inventory, all_plugins_inventory, "
                           "all_plugins_play, groups_plugins_inventory, groups_plugins_play",
                           KEYS("defaults.precedence"), ENV("ANSIBLE_PRECEDENCE")},
    [MB_CFG_ANY_UNPARSED_IS_FAILED] = {MB_TYPE_BOOL, NULL, KEYS("inventory.any_unparsed_is_failed"),
                                       ENV("ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED")},
    [MB_CFG_UNPARSED_IS_FAILED] = {MB_TYPE_BOOL, NULL, KEYS("inventory.unparsed_is_failed"),
                                   ENV("ANSIBLE_INVENTORY_UNPARSED_FAILED")},
    [MB_CFG_VAULT_IDS] = {MB_TYPE_LIST, NULL, KEYS("defaults.vault_identity_list"),
                          ENV("ANSIBLE_VAULT_IDENTITY_LIST")},
    [MB_CFG_VAULT_PASSWORD] = {.type = MB_TYPE_SECRET},
    [MB_CFG_VAULT_PASSWORD_FILE] = {MB_TYPE_PATH, NULL, KEYS("defaults.vault_password_file"),
                                    ENV("ANSIBLE_VAULT_PASSWORD_FILE")},
    [MB_CFG_ASK_VAULT_PASS] = {MB_TYPE_BOOL, NULL, KEYS("defaults.ask_vault_pass"),
                               ENV("ANSIBLE_ASK_VAULT_PASS")},
    [MB_CFG_VAULT_IDENTITY] = {MB_TYPE_STRING, "default", KEYS("defaults.vault_identity"),
                               ENV("ANSIBLE_VAULT_IDENTITY")},
    [MB_CFG_VAULT_ID_MATCH] = {MB_TYPE_BOOL, NULL, KEYS("defaults.vault_id_match"),
                               ENV("ANSIBLE_VAULT_ID_MATCH")},

    /* Inventory and vars plugins. */
    [MB_CFG_INVENTORY_ENABLED] = {MB_TYPE_LIST, "host_list, script, auto, yaml, ini, toml",
                                  KEYS("inventory.enable_plugins"),
                                  ENV("ANSIBLE_INVENTORY_ENABLED")},
    [MB_CFG_INVENTORY_PLUGINS] = {MB_TYPE_SEARCH_PATH, PLUGIN_PATH("inventory"),
                                  KEYS("defaults.inventory_plugins"),
                                  ENV("ANSIBLE_INVENTORY_PLUGINS")},
    [MB_CFG_VARS_ENABLED] = {MB_TYPE_LIST, "host_group_vars", KEYS("defaults.vars_plugins_enabled"),
                             ENV("ANSIBLE_VARS_ENABLED")},
    [MB_CFG_VARS_PLUGINS] = {MB_TYPE_SEARCH_PATH, PLUGIN_PATH("vars"),
                             KEYS("defaults.vars_plugins"), ENV("ANSIBLE_VARS_PLUGINS")},
    [MB_CFG_RUN_VARS_PLUGINS] = {MB_TYPE_CHOICE, "demand", KEYS("defaults.run_vars_plugins"),
                                 ENV("ANSIBLE_RUN_VARS_PLUGINS"), CHOICES("demand", "start")},
    [MB_CFG_HOST_GROUP_VARS_STAGE] = {MB_TYPE_STRING, NULL, KEYS("vars_host_group_vars.stage"),
                                      ENV("ANSIBLE_VARS_PLUGIN_STAGE")},

    /* Choosing hosts. */
    [MB_CFG_HOST_PATTERN_MISMATCH] = {MB_TYPE_CHOICE, "warning",
                                      KEYS("inventory.host_pattern_mismatch"),
                                      ENV("ANSIBLE_HOST_PATTERN_MISMATCH"),
                                      CHOICES("warning", "error", "ignore")},
    [MB_CFG_VALID_GROUP_NAMES] = {MB_TYPE_CHOICE, "never", KEYS("defaults.force_valid_group_names"),
                                  ENV("ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS"),
                                  CHOICES("never", "ignore", "always", "silently")},

    /* Logging in. */
    [MB_CFG_CONNECTION] = {MB_TYPE_STRING, "ssh", KEYS("defaults.transport"),
                           ENV("ANSIBLE_TRANSPORT"), VARS("ansible_connection")},
    [MB_CFG_ADDRESS] = {MB_TYPE_STRING, NULL, VARS("ansible_host", "ansible_ssh_host")},
    [MB_CFG_REMOTE_USER] = {MB_TYPE_STRING, NULL, KEYS("defaults.remote_user"),
                            ENV("ANSIBLE_REMOTE_USER"), VARS("ansible_user", "ansible_ssh_user")},
    [MB_CFG_REMOTE_PORT] = {MB_TYPE_NUMBER, NULL, KEYS("defaults.remote_port"),
                            ENV("ANSIBLE_REMOTE_PORT"), VARS("ansible_port", "ansible_ssh_port"),
                            .min = 1, .max = 65535},
    [MB_CFG_PASSWORD] = {MB_TYPE_SECRET, NULL,
                         VARS("ansible_password", "ansible_ssh_pass", "ansible_ssh_password")},
    [MB_CFG_PASSWORD_FILE] = {MB_TYPE_PATH, NULL, KEYS("defaults.connection_password_file"),
                              ENV("ANSIBLE_CONNECTION_PASSWORD_FILE"), CHOICES("-")},
    [MB_CFG_ASK_PASS] = {MB_TYPE_BOOL, NULL, KEYS("defaults.ask_pass"), ENV("ANSIBLE_ASK_PASS")},
    [MB_CFG_PRIVATE_KEY_FILE] = {MB_TYPE_PATH, NULL, KEYS("defaults.private_key_file"),
                                 ENV("ANSIBLE_PRIVATE_KEY_FILE"),
                                 VARS("ansible_private_key_file", "ansible_ssh_private_key_file")},
    [MB_CFG_HOST_KEY_CHECKING] = {MB_TYPE_BOOL, "true",
                                  KEYS("defaults.host_key_checking",
                                       "ssh_connection.host_key_checking"),
                                  ENV("ANSIBLE_HOST_KEY_CHECKING", "ANSIBLE_SSH_HOST_KEY_CHECKING"),
                                  VARS("ansible_host_key_checking",
                                       "ansible_ssh_host_key_checking")},
    [MB_CFG_KNOWN_HOSTS] = {MB_TYPE_PATH, NULL, KEYS("modball.known_hosts"),
                            ENV("MODBALL_KNOWN_HOSTS")},
    [MB_CFG_SSH_CONFIG] = {MB_TYPE_PATH, NULL, KEYS("modball.ssh_config"),
                           ENV("MODBALL_SSH_CONFIG"), CHOICES("none")},
    [MB_CFG_SSH_EXECUTABLE] = {MB_TYPE_STRING, NULL, KEYS("ssh_connection.ssh_executable"),
                               ENV("ANSIBLE_SSH_EXECUTABLE"), VARS("ansible_ssh_executable")},
    [MB_CFG_SSH_ARGS] = {MB_TYPE_STRING, NULL, KEYS("ssh_connection.ssh_args"),
                         ENV("ANSIBLE_SSH_ARGS"), VARS("ansible_ssh_args")},
    [MB_CFG_SSH_COMMON_ARGS] = {MB_TYPE_STRING, NULL, KEYS("ssh_connection.ssh_common_args"),
                                ENV("ANSIBLE_SSH_COMMON_ARGS"), VARS("ansible_ssh_common_args")},
    [MB_CFG_SSH_EXTRA_ARGS] = {MB_TYPE_STRING, NULL, KEYS("ssh_connection.ssh_extra_args"),
                               ENV("ANSIBLE_SSH_EXTRA_ARGS"), VARS("ansible_ssh_extra_args")},
    [MB_CFG_TIMEOUT] = {MB_TYPE_NUMBER, NULL, KEYS("defaults.timeout", "ssh_connection.timeout"),
                        ENV("ANSIBLE_TIMEOUT", "ANSIBLE_SSH_TIMEOUT"),
                        VARS("ansible_timeout", "ansible_ssh_timeout")},
    [MB_CFG_SSH_RETRIES] = {MB_TYPE_NUMBER, NULL,
                            KEYS("connection.retries", "ssh_connection.retries"),
                            ENV("ANSIBLE_SSH_RETRIES"), VARS("ansible_ssh_retries")},
    [MB_CFG_HEARTBEAT] = {MB_TYPE_NUMBER, "120", KEYS("modball.heartbeat"),
                          ENV("MODBALL_HEARTBEAT"), .min = 1},

    /* Containers. transport/exec/tools.c asks for these by a variable's name. */
    [MB_CFG_CONTAINERS] = {MB_TYPE_STRING, NULL, VARS("ansible_docker_host")},
    {MB_TYPE_STRING, NULL, VARS("ansible_docker_user")},
    {MB_TYPE_STRING, NULL, KEYS("docker_connection.extra_cli_args"),
     VARS("ansible_docker_extra_args")},
    {MB_TYPE_STRING, NULL, KEYS("docker_connection.working_dir"), ENV("ANSIBLE_DOCKER_WORKING_DIR"),
     VARS("ansible_docker_working_dir")},
    {MB_TYPE_STRING, NULL, KEYS("docker_connection.privileged"), ENV("ANSIBLE_DOCKER_PRIVILEGED"),
     VARS("ansible_docker_privileged")},
    {MB_TYPE_STRING, NULL, VARS("ansible_podman_host")},
    {MB_TYPE_STRING, NULL, ENV("ANSIBLE_PODMAN_EXECUTABLE"), VARS("ansible_podman_executable")},
    {MB_TYPE_STRING, NULL, KEYS("defaults.podman_extra_args"), ENV("ANSIBLE_PODMAN_EXTRA_ARGS"),
     VARS("ansible_podman_extra_args")},
    {MB_TYPE_STRING, NULL, ENV("K8S_AUTH_POD"), VARS("ansible_kubectl_pod")},
    {MB_TYPE_STRING, NULL, ENV("K8S_AUTH_CONTAINER"), VARS("ansible_kubectl_container")},
    {MB_TYPE_STRING, NULL, ENV("K8S_AUTH_NAMESPACE"), VARS("ansible_kubectl_namespace")},
    {MB_TYPE_STRING, NULL, ENV("K8S_AUTH_CONTEXT"), VARS("ansible_kubectl_context")},
    {MB_TYPE_STRING, NULL, ENV("K8S_AUTH_EXTRA_ARGS"), VARS("ansible_kubectl_extra_args")},
    {MB_TYPE_SECRET, NULL, ENV("K8S_AUTH_PASSWORD"), VARS("ansible_kubectl_password")},
    {MB_TYPE_STRING, NULL, ENV("K8S_AUTH_KUBECONFIG"),
     VARS("ansible_kubectl_kubeconfig", "ansible_kubectl_config")},
    {MB_TYPE_STRING, NULL, ENV("K8S_AUTH_HOST", "K8S_AUTH_SERVER"),
     VARS("ansible_kubectl_host", "ansible_kubectl_server")},
    {MB_TYPE_STRING, NULL, ENV("K8S_AUTH_USERNAME"),
     VARS("ansible_kubectl_username", "ansible_kubectl_user")},
    {MB_TYPE_SECRET, NULL, ENV("K8S_AUTH_TOKEN", "K8S_AUTH_API_KEY"),
     VARS("ansible_kubectl_token", "ansible_kubectl_api_key")},
    {MB_TYPE_STRING, NULL, ENV("K8S_AUTH_CERT_FILE"),
     VARS("ansible_kubectl_cert_file", "ansible_kubectl_client_cert")},
    {MB_TYPE_STRING, NULL, ENV("K8S_AUTH_KEY_FILE"),
     VARS("ansible_kubectl_key_file", "ansible_kubectl_client_key")},
    {MB_TYPE_STRING, NULL, ENV("K8S_AUTH_SSL_CA_CERT"),
     VARS("ansible_kubectl_ssl_ca_cert", "ansible_kubectl_ca_cert")},
    {MB_TYPE_STRING, NULL, ENV("K8S_AUTH_VERIFY_SSL"),
     VARS("ansible_kubectl_verify_ssl", "ansible_kubectl_validate_certs")},
    {MB_TYPE_STRING, NULL, VARS("ansible_lxd_host")},
    {MB_TYPE_STRING, NULL, VARS("ansible_lxd_remote")},
    {MB_TYPE_STRING, NULL, VARS("ansible_lxd_project")},
    {MB_TYPE_STRING, NULL, VARS("ansible_incus_host")},
    {MB_TYPE_STRING, NULL, VARS("ansible_incus_remote")},
    {MB_TYPE_STRING, "default", VARS("ansible_incus_project")},
    [MB_CFG_CONTAINERS_LAST] = {MB_TYPE_STRING, NULL, KEYS("chroot_connection.exe"),
                                ENV("ANSIBLE_CHROOT_EXE"), VARS("ansible_chroot_exe")},

    /* Becoming another user. */
    [MB_CFG_BECOME] = {MB_TYPE_BOOL, NULL, KEYS("privilege_escalation.become"),
                       ENV("ANSIBLE_BECOME"), VARS("ansible_become")},
    [MB_CFG_BECOME_METHOD] = {MB_TYPE_STRING, "sudo", KEYS("privilege_escalation.become_method"),
                              ENV("ANSIBLE_BECOME_METHOD"), VARS("ansible_become_method")},
    [MB_CFG_BECOME_USER] = {MB_TYPE_STRING, "root", KEYS("privilege_escalation.become_user"),
                            ENV("ANSIBLE_BECOME_USER"), VARS("ansible_become_user")},
    [MB_CFG_BECOME_PASSWORD] = {MB_TYPE_SECRET, NULL, ENV("ANSIBLE_BECOME_PASS"),
                                VARS("ansible_become_password", "ansible_become_pass")},
    [MB_CFG_BECOME_PASSWORD_FILE] = {MB_TYPE_PATH, NULL, KEYS("defaults.become_password_file"),
                                     ENV("ANSIBLE_BECOME_PASSWORD_FILE"), CHOICES("-")},
    [MB_CFG_BECOME_ASK_PASS] = {MB_TYPE_BOOL, NULL, KEYS("privilege_escalation.become_ask_pass"),
                                ENV("ANSIBLE_BECOME_ASK_PASS")},
    [MB_CFG_BECOME_EXE] = {MB_TYPE_STRING, NULL, KEYS("privilege_escalation.become_exe"),
                           ENV("ANSIBLE_BECOME_EXE"), VARS("ansible_become_exe")},
    [MB_CFG_BECOME_FLAGS] = {MB_TYPE_STRING, NULL, KEYS("privilege_escalation.become_flags"),
                             ENV("ANSIBLE_BECOME_FLAGS"), VARS("ansible_become_flags")},
    [MB_CFG_BECOME_ALLOW_SAME_USER] = {MB_TYPE_BOOL, NULL,
                                       KEYS("privilege_escalation.become_allow_same_user"),
                                       ENV("ANSIBLE_BECOME_ALLOW_SAME_USER")},
    [MB_CFG_BECOME_TIMEOUT] = {MB_TYPE_NUMBER, NULL, KEYS("modball.become_timeout"),
                               ENV("MODBALL_BECOME_TIMEOUT"), .min = 1},
    BECOME_METHOD(SUDO, "sudo"),
    BECOME_METHOD(SU, "su"),
    BECOME_METHOD(DOAS, "doas"),

    /* Running tasks. */
    [MB_CFG_INTERPRETER] = {MB_TYPE_STRING, "auto", KEYS("defaults.interpreter_python"),
                            ENV("ANSIBLE_PYTHON_INTERPRETER"), VARS("ansible_python_interpreter")},
    [MB_CFG_REMOTE_TMP] = {MB_TYPE_STRING, NULL, KEYS("defaults.remote_tmp"),
                           ENV("ANSIBLE_REMOTE_TEMP", "ANSIBLE_REMOTE_TMP"),
                           VARS("ansible_remote_tmp")},
    [MB_CFG_KEEP_REMOTE_FILES] = {MB_TYPE_BOOL, NULL, KEYS("defaults.keep_remote_files"),
                                  ENV("ANSIBLE_KEEP_REMOTE_FILES")},
    [MB_CFG_KEEP_FAILED] = {MB_TYPE_BOOL, NULL, KEYS("modball.keep_failed"),
                            ENV("MODBALL_KEEP_FAILED")},
    [MB_CFG_DISPLAY_TRACEBACK] = {MB_TYPE_LIST, NULL, KEYS("defaults.display_traceback"),
                                  ENV("ANSIBLE_DISPLAY_TRACEBACK")},
    [MB_CFG_PREFER_NATIVE] = {MB_TYPE_BOOL, NULL, KEYS("modball.prefer_native"),
                              ENV("MODBALL_PREFER_NATIVE")},
    [MB_CFG_CARRY_PYTHON] = {MB_TYPE_PATH, NULL, KEYS("modball.carry_python"),
                             ENV("MODBALL_CARRY_PYTHON"), VARS("modball_carry_python")},
    [MB_CFG_REMOTE_CACHE] = {MB_TYPE_BOOL, NULL, KEYS("modball.remote_cache"),
                             ENV("MODBALL_REMOTE_CACHE")},
    [MB_CFG_MAX_OUTPUT] = {MB_TYPE_SIZE, "64M", KEYS("modball.max_output"),
                           ENV("MODBALL_MAX_OUTPUT"), .min = 1},
    [MB_CFG_FORKS] = {MB_TYPE_NUMBER, "100", KEYS("defaults.forks"), ENV("ANSIBLE_FORKS"),
                      .min = 1},
    [MB_CFG_TASK_TIMEOUT] = {MB_TYPE_NUMBER, NULL, KEYS("defaults.task_timeout"),
                             ENV("ANSIBLE_TASK_TIMEOUT")},
    [MB_CFG_POLL_INTERVAL] = {MB_TYPE_NUMBER, "15", KEYS("defaults.poll_interval"),
                              ENV("ANSIBLE_POLL_INTERVAL")},
    [MB_CFG_MODULE_NAME] = {MB_TYPE_STRING, "command", KEYS("defaults.module_name")},
    [MB_CFG_MODULE_ARGS] = {MB_TYPE_STRING, NULL, KEYS("defaults.module_args"),
                            ENV("ANSIBLE_MODULE_ARGS")},
    [MB_CFG_EXECUTABLE] = {MB_TYPE_STRING, "/bin/sh", KEYS("defaults.executable"),
                           ENV("ANSIBLE_EXECUTABLE"), VARS("ansible_shell_executable")},
    [MB_CFG_NO_LOG] = {MB_TYPE_BOOL, NULL, KEYS("defaults.no_log"), ENV("ANSIBLE_NO_LOG")},
    [MB_CFG_NO_TARGET_SYSLOG] = {MB_TYPE_BOOL, NULL, KEYS("defaults.no_target_syslog"),
                                 ENV("ANSIBLE_NO_TARGET_SYSLOG"), VARS("ansible_no_target_syslog")},
    [MB_CFG_SYSLOG_FACILITY] = {MB_TYPE_STRING, "LOG_USER", KEYS("defaults.syslog_facility"),
                                ENV("ANSIBLE_SYSLOG_FACILITY"), VARS("ansible_syslog_facility")},
    [MB_CFG_TARGET_LOG_INFO] = {MB_TYPE_STRING, NULL, KEYS("defaults.target_log_info"),
                                ENV("ANSIBLE_TARGET_LOG_INFO"), VARS("ansible_target_log_info")},
    [MB_CFG_DEBUG] = {MB_TYPE_BOOL, NULL, KEYS("defaults.debug"), ENV("ANSIBLE_DEBUG")},
    [MB_CFG_SOCKET] = {MB_TYPE_STRING, NULL, VARS("ansible_socket")},
    [MB_CFG_SELINUX_SPECIAL_FS] = {MB_TYPE_LIST, "fuse, nfs, vboxsf, ramfs, 9p, vfat",
                                   KEYS("selinux.special_context_filesystems"),
                                   ENV("ANSIBLE_SELINUX_SPECIAL_FS")},
    [MB_CFG_STRING_CONVERSION] = {MB_TYPE_STRING, "warn", KEYS("defaults.string_conversion_action"),
                                  ENV("ANSIBLE_STRING_CONVERSION_ACTION")},
    [MB_CFG_INTERPRETER_FALLBACK] = {MB_TYPE_LIST, NULL,
                                     VARS("ansible_interpreter_python_fallback")},
    [MB_CFG_DIFF] = {MB_TYPE_BOOL, NULL, KEYS("diff.always"), ENV("ANSIBLE_DIFF_ALWAYS")},
    [MB_CFG_ANSIBLE_MANAGED] = {MB_TYPE_STRING, "Ansible managed",
                                KEYS("defaults.ansible_managed")},
    [MB_CFG_TEMPLATE_RULES] = {MB_TYPE_CHOICE, NULL, KEYS("modball.template_rules"),
                               ENV("MODBALL_TEMPLATE_RULES"), CHOICES("2.20", "installed")},
    [MB_CFG_JINJA2_NATIVE] = {MB_TYPE_BOOL, NULL, KEYS("defaults.jinja2_native"),
                              ENV("ANSIBLE_JINJA2_NATIVE")},

    /* Plays. */
    [MB_CFG_TAGS] = {MB_TYPE_LIST, NULL, KEYS("tags.run"), ENV("ANSIBLE_RUN_TAGS")},
    [MB_CFG_SKIP_TAGS] = {MB_TYPE_LIST, NULL, KEYS("tags.skip"), ENV("ANSIBLE_SKIP_TAGS")},
    [MB_CFG_FACT_CACHING] = {MB_TYPE_STRING, "memory", KEYS("defaults.fact_caching"),
                             ENV("ANSIBLE_CACHE_PLUGIN")},
    [MB_CFG_GATHERING] = {MB_TYPE_CHOICE, "implicit", KEYS("defaults.gathering"),
                          ENV("ANSIBLE_GATHERING"), CHOICES("implicit", "explicit", "smart")},
    [MB_CFG_GATHER_SUBSET] = {MB_TYPE_LIST, NULL, KEYS("defaults.gather_subset"),
                              ENV("ANSIBLE_GATHER_SUBSET")},
    [MB_CFG_GATHER_TIMEOUT] = {MB_TYPE_NUMBER, "10", KEYS("defaults.gather_timeout"),
                               ENV("ANSIBLE_GATHER_TIMEOUT")},
    [MB_CFG_FACT_PATH] = {MB_TYPE_STRING, NULL, KEYS("defaults.fact_path"),
                          ENV("ANSIBLE_FACT_PATH")},
    [MB_CFG_VALIDATE_ACTION_GROUPS] = {MB_TYPE_BOOL, "true",
                                       KEYS("defaults.validate_action_group_metadata"),
                                       ENV("ANSIBLE_VALIDATE_ACTION_GROUP_METADATA")},
    [MB_CFG_INJECT_FACTS] = {MB_TYPE_BOOL, "true", KEYS("defaults.inject_facts_as_vars"),
                             ENV("ANSIBLE_INJECT_FACT_VARS")},
    [MB_CFG_FORCE_HANDLERS] = {MB_TYPE_BOOL, NULL, KEYS("defaults.force_handlers"),
                               ENV("ANSIBLE_FORCE_HANDLERS")},
    [MB_CFG_STRATEGY] = {MB_TYPE_STRING, "linear", KEYS("defaults.strategy"),
                         ENV("ANSIBLE_STRATEGY")},
    [MB_CFG_HASH_BEHAVIOUR] = {MB_TYPE_CHOICE, "replace", KEYS("defaults.hash_behaviour"),
                               ENV("ANSIBLE_HASH_BEHAVIOUR"), CHOICES("replace", "merge")},
    [MB_CFG_PRIVATE_ROLE_VARS] = {MB_TYPE_BOOL, NULL, KEYS("defaults.private_role_vars"),
                                  ENV("ANSIBLE_PRIVATE_ROLE_VARS")},
    [MB_CFG_FACTS_MODULES] = {MB_TYPE_LIST, "smart", KEYS("defaults.facts_modules"),
                              ENV("ANSIBLE_FACTS_MODULES"), VARS("ansible_facts_modules")},
    [MB_CFG_PLAYBOOK_VARS_ROOT] = {MB_TYPE_CHOICE, "top", KEYS("defaults.playbook_vars_root"),
                                   ENV("ANSIBLE_PLAYBOOK_VARS_ROOT"),
                                   CHOICES("top", "bottom", "all")},
    [MB_CFG_ANY_ERRORS_FATAL] = {MB_TYPE_BOOL, NULL, KEYS("defaults.any_errors_fatal"),
                                 ENV("ANSIBLE_ANY_ERRORS_FATAL")},
    [MB_CFG_ERROR_ON_MISSING_HANDLER] = {MB_TYPE_BOOL, "true",
                                         KEYS("defaults.error_on_missing_handler"),
                                         ENV("ANSIBLE_ERROR_ON_MISSING_HANDLER")},

    /* Output. */
    [MB_CFG_VERBOSITY] = {MB_TYPE_NUMBER, NULL, KEYS("defaults.verbosity"),
                          ENV("ANSIBLE_VERBOSITY")},
    [MB_CFG_DISPLAY_SKIPPED_HOSTS] = {MB_TYPE_BOOL, "true", KEYS("defaults.display_skipped_hosts"),
                                      ENV("ANSIBLE_DISPLAY_SKIPPED_HOSTS")},
    [MB_CFG_DISPLAY_OK_HOSTS] = {MB_TYPE_BOOL, "true", KEYS("defaults.display_ok_hosts"),
                                 ENV("ANSIBLE_DISPLAY_OK_HOSTS")},
    [MB_CFG_SHOW_CUSTOM_STATS] = {MB_TYPE_BOOL, NULL, KEYS("defaults.show_custom_stats"),
                                  ENV("ANSIBLE_SHOW_CUSTOM_STATS")},
    [MB_CFG_STDOUT_CALLBACK] = {MB_TYPE_STRING, "default", KEYS("defaults.stdout_callback"),
                                ENV("ANSIBLE_STDOUT_CALLBACK")},
    [MB_CFG_CALLBACKS_ENABLED] = {MB_TYPE_LIST, NULL,
                                  KEYS("defaults.callback_whitelist", "defaults.callbacks_enabled"),
                                  ENV("ANSIBLE_CALLBACK_WHITELIST", "ANSIBLE_CALLBACKS_ENABLED")},
    [MB_CFG_ADHOC_CALLBACKS] = {MB_TYPE_BOOL, NULL, KEYS("defaults.bin_ansible_callbacks"),
                                ENV("ANSIBLE_LOAD_CALLBACK_PLUGINS")},
    [MB_CFG_LOG_PATH] = {MB_TYPE_PATH, NULL, KEYS("defaults.log_path"), ENV("ANSIBLE_LOG_PATH")},
    [MB_CFG_NOCOLOR] = {MB_TYPE_BOOL, NULL, KEYS("defaults.nocolor"), ENV("ANSIBLE_NOCOLOR")},
    [MB_CFG_FORCE_COLOR] = {MB_TYPE_BOOL, NULL, KEYS("defaults.force_color"),
                            ENV("ANSIBLE_FORCE_COLOR")},

    /* Refused, but for these choices. A boolean must keep its default. */
    [MB_CFG_COUNT] = {MB_TYPE_BOOL, "true", KEYS("defaults.error_on_undefined_vars"),
                      ENV("ANSIBLE_ERROR_ON_UNDEFINED_VARS")},
    {MB_TYPE_CHOICE, NULL, KEYS("ssh_connection.pkcs11_provider"), ENV("ANSIBLE_PKCS11_PROVIDER"),
     VARS("ansible_ssh_pkcs11_provider")},
    {MB_TYPE_CHOICE, NULL, ENV("ANSIBLE_PRIVATE_KEY"),
     VARS("ansible_private_key", "ansible_ssh_private_key")},
    {MB_TYPE_CHOICE, NULL, VARS("ansible_docker_extra_env", "ansible_kubectl_local_env_vars")},
    {MB_TYPE_CHOICE, NULL, KEYS("sudo_become_plugin.chdir"), ENV("ANSIBLE_SUDO_CHDIR"),
     VARS("ansible_sudo_chdir")},
    /* The login shell sees one command, which all of these can parse. */
    {MB_TYPE_CHOICE, NULL, VARS("ansible_shell_type"), CHOICES("sh", "csh", "fish")},
};

const size_t mb_settings_count = MB_COUNT(mb_settings);

const struct mb_setting_spec *mb_setting_of_variable(const char *name)
{
    if (!mb_after(name, "ansible_"))
        return NULL;
    for (size_t i = 0; i < mb_settings_count; i++)
        if (mb_settings[i].variables && mb_one_of(name, mb_settings[i].variables))
            return &mb_settings[i];
    return NULL;
}

static int check_choice(const char *const *choices, const char *text, struct mb_error *err)
{
    mb_auto_buf struct mb_buf list = {0};

    if (!choices)
        return mb_fail(err, MB_ERR_UNSUPPORTED, "modball does not support this setting; remove it");
    if (mb_one_of(text, choices))
        return 0;
    for (size_t i = 0; choices[i]; i++)
        mb_buf_printf(&list, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    return mb_fail(err, MB_ERR_UNSUPPORTED, "'%s' is not supported; use %s", text,
                   mb_buf_str(&list));
}

static bool parse_size(const char *text, uint64_t *bytes)
{
    static const char prefixes[] = "KMGT";
    char digits[20] = "";
    size_t len = strspn(text, "0123456789");
    const char *unit = text + len + strspn(text + len, " ");
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    unsigned shift = prefix ? 10 * (unsigned)(prefix - prefixes + 1) : 0;

    if (prefix)
        unit += strcasecmp(unit + 1, "iB") == 0 ? 2 : 1;
    if (len >= sizeof digits || (*unit && strcasecmp(unit, "B") != 0))
        return false;
    memcpy(digits, text, len);
    if (!mb_parse_unsigned(digits, (uint64_t)SIZE_MAX >> shift, bytes))
        return false;
    *bytes <<= shift;
    return *bytes > 0;
}

int mb_setting_parse(const struct mb_setting_spec *spec, const char *text, uint64_t *number,
                     struct mb_error *err)
{
    unsigned max = spec->max ? spec->max : MB_MAX_SETTING;
    bool truth;

    switch (spec->type) {
    case MB_TYPE_CHOICE:
        return check_choice(spec->choices, text, err);
    case MB_TYPE_BOOL:
        if (!mb_parse_bool(text, &truth))
            return mb_fail(err, MB_ERR_INPUT, "'%s' is not a boolean; use true or false", text);
        *number = truth;
        return 0;
    case MB_TYPE_NUMBER:
        if (!mb_parse_unsigned(text, max, number) || *number < spec->min)
            return mb_fail(err, MB_ERR_INPUT, "'%s' is not a whole number from %u to %u", text,
                           spec->min, max);
        return 0;
    case MB_TYPE_SIZE:
        if (!parse_size(text, number) || *number < spec->min)
            return mb_fail(err, MB_ERR_INPUT, "'%s' is not a size such as 4096, 512K or 64M", text);
        return 0;
    default:
        return 0;
    }
}
