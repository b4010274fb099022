#include "unit/suites.h"

#include "base/file.h"
#include "config/settings.h"

static struct mb_config *config;
static struct mb_error err;

static int parse(const char *file)
{
    mb_auto_free char *text = strdup(file);

    mb_config_free(config);
    config = mb_config_new(&err);
    return mb_config_parse(config, text, "/site/ansible.cfg", &err);
}

static void assert_list(enum mb_setting id, const char *expected)
{
    mb_auto_buf struct mb_buf joined = {0};

    mb_strv_join(mb_config_list(config, id), "|", &joined);
    ck_assert_str_eq(mb_buf_str(&joined), expected);
}

START_TEST(every_setting_has_a_name)
{
    for (size_t i = 0; i < mb_settings_count; i++)
        if (i != MB_CFG_MODULE_PATH && i != MB_CFG_VAULT_PASSWORD)
            ck_assert_msg(mb_settings[i].keys || mb_settings[i].variables, "setting %zu", i);
}

START_TEST(the_file_is_read_as_python_reads_it)
{
    setenv("HOME", "/home/me", 1);
    setenv("SITE", "/srv", 1);
    unsetenv("UNSET");
    ck_assert_int_eq(parse("# a comment\n"
                           "[defaults] ; another\n"
                           "  Forks: 7 ; seven\n"
                           "  remote_user = \"a b\"\n"
                           "  inventory = hosts,\n"
                           "\n"
                           "      /etc/more\n"
                           "  library = lib:~/lib:$SITE/a:${SITE}b:/$UNSET\n"
                           "  host_key_checking = False # as in Ansible\n"
                           "  remote_tmp = /a#b;c\n"
                           "  cow_selection = tux\n"
                           "  task_timeout =\n"
                           "[ssh_connection]\n"
                           "timeout=5\n"
                           "[defaults]\n"
                           "timeout=6\n"
                           "[modball]\n"
                           "ssh_config=none"),
                     0);
    ck_assert_uint_eq(mb_config_number(config, MB_CFG_FORKS), 7);
    ck_assert_uint_eq(mb_config_number(config, MB_CFG_TIMEOUT), 5);
    ck_assert_str_eq(mb_config_string(config, MB_CFG_REMOTE_USER), "a b");
    ck_assert_str_eq(mb_config_string(config, MB_CFG_REMOTE_TMP), "/a#b;c");
    ck_assert_str_eq(mb_config_string(config, MB_CFG_SSH_CONFIG), "none");
    ck_assert(!mb_config_bool(config, MB_CFG_HOST_KEY_CHECKING));
    ck_assert(!mb_config_is_set(config, MB_CFG_TASK_TIMEOUT));
    assert_list(MB_CFG_INVENTORY, "/site/hosts|/etc/more");
    ck_assert_int_eq(mb_config_prepend(config, MB_CFG_LIBRARY, "x:y", &err), 0);
    assert_list(MB_CFG_LIBRARY, "x|y|/site/lib|/home/me/lib|/srv/a|/srvb|/$UNSET");
}

START_TEST(a_bad_file_gives_its_line)
{
    static const char *const cases[][2] = {
        {"forks=1", ":1: a section such as [defaults] must come first"},
        {"[defaults]\n\nforks", ":3: expected [section] or key = value"},
        {"[defaults]\nforks=0", ":2: forks: '0' is not a whole number from 1"},
        {"[defaults]\ngathering=never",
         "'never' is not supported; use implicit, explicit or smart"},
        {"[defaults]\nhash_behaviour=mix", ":2: hash_behaviour: 'mix' is not supported"},
        {"[defaults]\nerror_on_undefined_vars=no", "'no' is not supported; use true"},
        {"[sudo_become_plugin]\nchdir=a", ":2: chdir: modball does not support"},
        {"[privilege_escalation]\nbecome=True # yes", ":2: become: Ansible reads this as false"},
        {"[DEFAULT]\nremote_user=a", "put this under [defaults]"},
        {"[modball]\nhartbeat=1", ":2: hartbeat: no such setting; did you mean heartbeat?"},
    };

    for (size_t i = 0; i < MB_COUNT(cases); i++) {
        ck_assert_int_eq(parse(cases[i][0]), -1);
        ck_assert_msg(strstr(err.message, cases[i][1]), "%s", err.message);
    }
    ck_assert_int_eq(parse("[defaults]\nhash_behaviour=merge\nerror_on_undefined_vars=yes"), 0);
}

START_TEST(sizes_take_units)
{
    static const struct {
        const char *text;
        size_t bytes;
    } sizes[] = {{"1", 1}, {"2B", 2}, {"3k", 3 * MB_KIB}, {"4 MB", 4 * MB_MIB}, {"1GiB", 1U << 30}};
    static const char *const wrong[] = {"", "0", "M", "-1", "1.5M", "1X", "1KK", "99999999999T"};

    ck_assert_int_eq(parse(""), 0);
    ck_assert_uint_eq(mb_config_size(config, MB_CFG_MAX_OUTPUT), 64 * MB_MIB);
    for (size_t i = 0; i < MB_COUNT(sizes); i++) {
        ck_assert_int_eq(mb_config_set(config, MB_CFG_MAX_OUTPUT, sizes[i].text, &err), 0);
        ck_assert_uint_eq(mb_config_size(config, MB_CFG_MAX_OUTPUT), sizes[i].bytes);
    }
    for (size_t i = 0; i < MB_COUNT(wrong); i++)
        ck_assert_int_eq(mb_config_set(config, MB_CFG_MAX_OUTPUT, wrong[i], &err), -1);
    ck_assert_uint_eq(mb_config_size(config, MB_CFG_MAX_OUTPUT), 1U << 30);
}

START_TEST(passwords_come_from_files_and_programs)
{
    static const char script[] = "#!/bin/sh\necho\necho ' from a program '\n";
    static const char saved[] = "\xef\xbb\xbf\r\n\t1.10 x \r\n  \r\n";
    char dir[] = "/tmp/modball-test-XXXXXX";

    ck_assert_ptr_nonnull(mkdtemp(dir));
    mb_auto_free char *plain = mb_path_join(dir, "plain");
    mb_auto_free char *program = mb_path_join(dir, "program");
    int failed = parse("") || mb_write_file(plain, saved, sizeof saved - 1, 0600, &err) ||
                 mb_write_file(program, script, sizeof script - 1, 0700, &err) ||
                 mb_config_set(config, MB_CFG_PASSWORD_FILE, plain, &err) ||
                 mb_config_set(config, MB_CFG_BECOME_PASSWORD_FILE, program, &err) ||
                 mb_config_read_passwords(config, &err);
    ck_assert_int_eq(mb_remove_tree(dir, &err), 0);
    ck_assert_msg(!failed, "%s", err.message);
    ck_assert_str_eq(mb_config_string(config, MB_CFG_PASSWORD), "1.10 x");
    ck_assert_str_eq(mb_config_string(config, MB_CFG_BECOME_PASSWORD), " from a program ");
}

Suite *config_suite(void)
{
    const TTest *tests[] = {
        every_setting_has_a_name, the_file_is_read_as_python_reads_it,    a_bad_file_gives_its_line,
        sizes_take_units,         passwords_come_from_files_and_programs, NULL,
    };

    return suite_of("config", tests);
}
