#include "unit/suites.h"

#include "base/file.h"
#include "base/shell.h"
#include "transport/ssh_config/pattern.h"
#include "transport/ssh_config/settings.h"

struct host {
    struct mb_ssh_config options, config;
    struct mb_ssh_settings settings;
    struct mb_error err;
};

#define auto_host __attribute__((cleanup(free_host))) struct host

static void free_host(struct host *host)
{
    mb_ssh_settings_free(&host->settings);
    mb_ssh_config_free(&host->options);
    mb_ssh_config_free(&host->config);
}

static int add_options(struct host *host, const char *line, bool leading)
{
    mb_auto_strv struct mb_strv words = {0};
    const char *file;

    if (mb_shell_split(line ? line : "", false, &words, &host->err) < 0)
        return -1;
    return mb_ssh_config_add_options(&host->options, &words, leading, &file, &host->err);
}

static int resolve_in(struct host *host, const char *dir, const char *text,
                      struct mb_endpoint endpoint)
{
    const struct mb_ssh_account account = {.name = "me", .home = "/h"};
    mb_auto_free char *copy = strdup(text);

    if (add_options(host, endpoint.ssh_args, true) < 0 ||
        add_options(host, endpoint.ssh_extra_args, false) < 0 ||
        mb_ssh_config_parse(&host->config, "config", copy, dir, &host->err) < 0)
        return -1;
    return mb_ssh_settings_init(&host->settings, &endpoint, &host->options, &host->config, &account,
                                &host->err);
}

static void resolve(struct host *host, const char *text, struct mb_endpoint endpoint)
{
    ck_assert_msg(resolve_in(host, NULL, text, endpoint) == 0, "%s", host->err.message);
}

static void assert_list(const struct mb_strv *list, const char *expected)
{
    mb_auto_buf struct mb_buf joined = {0};

    mb_strv_join(list, "|", &joined);
    ck_assert_str_eq(mb_buf_str(&joined), expected);
}

static const char ordinary[] = "Host web? !web2\n"
                               "  hostname=%h.Example.test # the real name\n"
                               "\tPort = 2222\n"
                               "  IdentityFile \"~/my keys/%r@%h:%p\"\n"
                               "  ConnectTimeout 1m30s\n"
                               "Host *\n"
                               "  Port 1\n"
                               "  User deploy\n"
                               "  IdentityFile %d/%n\\ 100%%\n"
                               "  UserKnownHostsFile /a /b\n";

START_TEST(the_first_value_wins_and_identities_add_up)
{
    auto_host host = {0};

    resolve(&host, ordinary, (struct mb_endpoint){.address = "web1"});
    ck_assert_str_eq(host.settings.hostname, "web1.example.test");
    ck_assert_str_eq(host.settings.user, "deploy");
    ck_assert_str_eq(host.settings.key_name, "[web1.example.test]:2222");
    ck_assert_uint_eq(host.settings.timeout, 90);
    assert_list(&host.settings.identities, "/h/my keys/deploy@web1.example.test:2222|/h/web1 100%");
    assert_list(&host.settings.user_known_hosts, "/a|/b");
    ck_assert_ptr_null(host.settings.obstacle);
}

START_TEST(the_endpoint_comes_first_and_then_its_options)
{
    auto_host host = {0};

    resolve(&host, ordinary,
            (struct mb_endpoint){.address = "ann@web2",
                                 .private_key = "/k",
                                 .known_hosts = "/kh",
                                 .user = "cy",
                                 .ssh_extra_args = "-4p 7 -o HostKeyAlias=Alias -lbob"});
    ck_assert_str_eq(host.settings.hostname, "web2");
    ck_assert_str_eq(host.settings.user, "cy");
    ck_assert_str_eq(host.settings.key_name, "alias");
    ck_assert_uint_eq(host.settings.port, 7);
    ck_assert_int_eq(host.settings.family, AF_INET);
    assert_list(&host.settings.identities, "/k|/h/web2 100%");
    assert_list(&host.settings.user_known_hosts, "/kh");
}

START_TEST(ssh_args_come_before_the_endpoint)
{
    auto_host host = {0};
    auto_host with_at = {0};

    resolve(&host, "",
            (struct mb_endpoint){
                .address = "web2",
                .user = "ann",
                .port = 2,
                .timeout = 2,
                .private_key = "/%h-%r",
                .skip_host_key_check = true,
                .ssh_args = "-p1 -lbob -i/first -oConnectTimeout=1 -oStrictHostKeyChecking=yes",
                .ssh_extra_args = "-i/last"});
    ck_assert_str_eq(host.settings.user, "bob");
    ck_assert_uint_eq(host.settings.port, 1);
    ck_assert_uint_eq(host.settings.timeout, 1);
    ck_assert_int_eq(host.settings.checking, MB_CHECK_STRICT);
    assert_list(&host.settings.identities, "/first|/web2-bob|/last");
    resolve(&with_at, "", (struct mb_endpoint){.address = "ann@web2", .ssh_extra_args = "-lbob"});
    ck_assert_str_eq(with_at.settings.user, "bob");
}

START_TEST(only_what_libssh2_cannot_do_is_an_obstacle)
{
    static const struct {
        const char *text, *obstacle;
    } cases[] = {
        /* The stock files of Debian, Fedora and macOS. */
        {"Host *\nSendEnv LANG LC_*\nHashKnownHosts yes\nGSSAPIAuthentication yes", NULL},
        {"Match final all\nGSSAPIKeyExchange no\nCiphers aes256-ctr\nForwardX11Trusted yes", NULL},
        {"Host *\nUseKeychain yes\nAddKeysToAgent yes", NULL},
        {"Host db\nProxyJump gate", NULL},
        {"ProxyJump none\nProxyJump gate", NULL},
        {"Match host db,mail exec false\nPort 1", NULL},
        {"IgnoreUnknown shiny*\nShinyThing yes", NULL},
        {"Host web1\nproxyjump gate", "ProxyJump (config:2)"},
        {"ProxyCommand nc %h %p", "ProxyCommand (config:1)"},
        {"HostName db\nMatch host db\nPort 1", "Match (config:2)"},
        {"Match exec true", "Match (config:1)"},
        {"ForwardAgent yes", "ForwardAgent (config:1)"},
        {"ShinyThing yes", "ShinyThing (config:1)"},
        {"IgnoreUnknown *\nInclude %h.conf", "Include (config:2)"},
        {"IgnoreUnknown *\nbindaddress ::1", "BindAddress (config:2)"},
    };

    for (size_t i = 0; i < MB_COUNT(cases); i++) {
        auto_host host = {0};
        resolve(&host, cases[i].text, (struct mb_endpoint){.address = "web1"});
        ck_assert_pstr_eq(host.settings.obstacle, cases[i].obstacle);
        ck_assert_ptr_null(host.settings.preference);
    }
}

START_TEST(match_final_comes_after_every_other_line)
{
    auto_host host = {0};

    resolve(&host, "Match final all\nPort 1\nUser late\nHost *\nPort 2",
            (struct mb_endpoint){.address = "web1"});
    ck_assert_uint_eq(host.settings.port, 2);
    ck_assert_str_eq(host.settings.user, "late");
}

START_TEST(ansibles_usual_options_ask_for_no_switch)
{
    auto_host usual = {0};
    auto_host other = {0};

    resolve(&usual, "",
            (struct mb_endpoint){.address = "a",
                                 .ssh_args = "-C -o ControlMaster=auto -o ControlPersist=60s"});
    ck_assert(!usual.settings.preference && !usual.settings.obstacle);
    resolve(&other, "", (struct mb_endpoint){.address = "a", .ssh_args = "-oBatchMode=yes"});
    ck_assert_str_eq(other.settings.preference, "BatchMode (ssh_args)");
    ck_assert(other.settings.batch && !other.settings.obstacle);
}

START_TEST(an_error_gives_its_place)
{
    static const struct {
        const char *text, *args, *message;
    } cases[] = {
        {"\nPort http", NULL, "config:2: Port is 'http', but must be a number from 1 to 65535"},
        {"User", NULL, "config:1: User has no value"},
        {"Host db\nUser \"x", NULL, "config:2: no closing quotation mark (\")"},
        {"BatchMode maybe", NULL, "config:1: BatchMode is 'maybe', but must be yes or no"},
        {"IdentityFile a%", NULL, "config:1: unknown token % in a%; write %% for a percent sign"},
        {"", "-C other", "ssh_args: 'other' is not an option of ssh"},
        {"", "-o", "ssh_args: -o has no value"},
    };

    for (size_t i = 0; i < MB_COUNT(cases); i++) {
        auto_host host = {0};
        struct mb_endpoint endpoint = {.address = "web1", .ssh_args = cases[i].args};
        ck_assert_int_eq(resolve_in(&host, NULL, cases[i].text, endpoint), -1);
        ck_assert_str_eq(host.err.message, cases[i].message);
    }
}

static void put(const char *dir, const char *name, const char *text)
{
    mb_auto_free char *path = mb_path_join(dir, name);
    struct mb_error err;

    ck_assert_int_eq(mb_write_file(path, text, strlen(text), 0600, &err), 0);
}

START_TEST(an_include_belongs_to_its_block_and_does_not_end_it)
{
    char dir[] = "/tmp/modball-ssh-config-XXXXXX";
    const struct mb_endpoint web1 = {.address = "web1"};
    auto_host host = {0};
    auto_host looping = {0};

    ck_assert_ptr_nonnull(mkdtemp(dir));
    put(dir, "1.conf", "\xef\xbb\xbfPort 5\r\nHost db\r\n");
    put(dir, "2.conf", "Port 6\nHostName real\n");
    put(dir, "db", "Host *\nUser wrong\n");
    put(dir, "loop", "Include loop loop\n");
    int status = resolve_in(&host, dir,
                            "Host db\nInclude db\nHost *\nInclude *.conf absent\nUser right", web1);
    ck_assert_int_eq(resolve_in(&looping, dir, "Include loop", web1), -1);
    ck_assert_int_eq(mb_remove_tree(dir, &host.err), 0);
    ck_assert_int_eq(status, 0);
    ck_assert_str_eq(host.settings.key_name, "[real]:5");
    ck_assert_str_eq(host.settings.user, "right");
    ck_assert_int_eq(looping.err.code, MB_ERR_LIMIT);
}

START_TEST(the_environment_sent_follows_its_patterns)
{
    auto_host host = {0};

    ck_assert_int_eq(setenv("MB_SENT", "1", 1) | setenv("MB_HELD", "2", 1), 0);
    resolve(&host, "SendEnv MB_S* MB_HELD\nSendEnv -MB_H*\nSetEnv A=\"b c\"",
            (struct mb_endpoint){.address = "a"});
    assert_list(&host.settings.env, "MB_SENT=1|A=b c");
}

START_TEST(an_algorithm_list_can_add_remove_or_replace)
{
    ck_assert(mb_ssh_allows("+ssh-rsa", "ssh-ed25519"));
    ck_assert(mb_ssh_allows("-diffie-*", "curve25519-sha256"));
    ck_assert(!mb_ssh_allows("-x,diffie-*", "diffie-hellman-group14-sha256"));
    ck_assert(!mb_ssh_allows("aes256-ctr", "aes128-ctr"));
}

Suite *ssh_config_suite(void)
{
    const TTest *tests[] = {
        the_first_value_wins_and_identities_add_up,
        the_endpoint_comes_first_and_then_its_options,
        ssh_args_come_before_the_endpoint,
        only_what_libssh2_cannot_do_is_an_obstacle,
        match_final_comes_after_every_other_line,
        ansibles_usual_options_ask_for_no_switch,
        an_error_gives_its_place,
        an_include_belongs_to_its_block_and_does_not_end_it,
        the_environment_sent_follows_its_patterns,
        an_algorithm_list_can_add_remove_or_replace,
        NULL,
    };

    return suite_of("ssh_config", tests);
}
