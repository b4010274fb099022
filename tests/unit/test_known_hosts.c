#include "unit/suites.h"

#include "base/file.h"
#include "transport/ssh_config/known_hosts.h"

#include <unistd.h>

#define OURS "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
#define OTHER "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAB"
/* What ssh-keygen -H made of "web1". */
#define HASHED "|1|7wS1r7oDILuyrpxGL/WvUu3/Eaw=|RC8Is7qlW0rxXSIJ17XJT3Y5CTI="
#define FINGERPRINT "SHA256:kmYcvdi2GkPeWxB6XLjrZB8JHsy2Hm8luHMFp9GMvqk"

static enum mb_key_verdict judge(const struct mb_known_hosts *file, const char *name, size_t *line)
{
    mb_auto_buf struct mb_buf key = {0};
    struct mb_known_keys found = {0};
    const struct mb_known_key *why = NULL;
    struct mb_error err;

    ck_assert(mb_key_parse_text(OURS, &key));
    ck_assert_int_eq(mb_known_hosts_find(file, name, &found, &err), 0);
    enum mb_key_verdict verdict = mb_known_keys_judge(&found, mb_blob_of(&key), &why);
    *line = why ? why->line : 0;
    mb_known_keys_free(&found);
    return verdict;
}

START_TEST(each_kind_of_line_gives_its_verdict)
{
#define TEXT(literal) literal, sizeof(literal) - 1
    static const struct {
        const char *text;
        size_t len;
        const char *name;
        enum mb_key_verdict verdict;
        size_t line;
    } cases[] = {
        {TEXT("db " OURS), "db", MB_KEY_IS_KNOWN, 1},
        {TEXT("a,WEB1,b\t" OURS " a comment\n"), "web1", MB_KEY_IS_KNOWN, 1},
        {TEXT(HASHED " " OURS), "web1", MB_KEY_IS_KNOWN, 1},
        {TEXT(HASHED " " OURS), "web2", MB_KEY_IS_UNKNOWN, 0},
        {TEXT("[web1]:2222 " OURS), "[web1]:2222", MB_KEY_IS_KNOWN, 1},
        {TEXT("[web1]:2222 " OURS), "web1", MB_KEY_IS_UNKNOWN, 0},
        {TEXT("web1 " OURS "\n[web1]:2222 " OTHER), "[web1]:2222", MB_KEY_IS_CHANGED, 2},
        {TEXT("w?b*.test " OURS), "web12.test", MB_KEY_IS_KNOWN, 1},
        {TEXT("!web2,web* " OURS), "web2", MB_KEY_IS_UNKNOWN, 0},
        {TEXT("web1 " OTHER "\nweb1 " OURS), "web1", MB_KEY_IS_KNOWN, 2},
        {TEXT("web1 " OURS "\n@revoked * " OURS), "web1", MB_KEY_IS_REVOKED, 2},
        {TEXT("web1 " OURS "\n@revoked * " OTHER), "web1", MB_KEY_IS_KNOWN, 1},
        {TEXT("@cert-authority * " OURS), "web1", MB_KEY_IS_UNKNOWN, 0},
        {TEXT("@trusted web1 " OURS), "web1", MB_KEY_IS_UNKNOWN, 0},
        {TEXT("#x,web1 " OURS), "web1", MB_KEY_IS_UNKNOWN, 0},
        {TEXT("web1 ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAA"), "web1", MB_KEY_IS_UNKNOWN, 0},
        {TEXT("web1\n|1|x " OURS "\n\0\0\nweb1 ssh-rsa !\nweb1 " OURS), "web1", MB_KEY_IS_KNOWN, 5},
        {TEXT("\xef\xbb\xbfweb1 " OURS "\r\n"), "web1", MB_KEY_IS_KNOWN, 1},
    };

    for (size_t i = 0; i < MB_COUNT(cases); i++) {
        mb_auto_buf struct mb_buf text = {0};
        struct mb_error err;
        struct mb_known_hosts *file = mb_known_hosts_load("", &err);
        size_t line;
        mb_buf_add(&text, cases[i].text, cases[i].len);
        ck_assert_int_eq(mb_known_hosts_parse(file, &text, &err), 0);
        ck_assert_msg(judge(file, cases[i].name, &line) == cases[i].verdict, "case %zu", i);
        ck_assert_uint_eq(line, cases[i].line);
        mb_known_hosts_free(file);
    }
}

START_TEST(an_added_key_vouches_for_its_name_alone)
{
    char path[] = "/tmp/modball-known-hosts-XXXXXX";
    static const char unfinished[] = "old " OURS;
    mb_auto_fd int fd = mkstemp(path);
    mb_auto_buf struct mb_buf key = {0};
    struct mb_error err;
    size_t line;

    ck_assert_int_eq(mb_write_all(fd, unfinished, strlen(unfinished)), 0);
    ck_assert(mb_key_parse_text(OURS, &key));
    struct mb_known_hosts *file = mb_known_hosts_load(path, &err);
    ck_assert_int_eq(mb_known_hosts_add(file, "plain", false, mb_blob_of(&key), &err), 0);
    ck_assert_int_eq(mb_known_hosts_add(file, "hidden", true, mb_blob_of(&key), &err), 0);
    ck_assert_int_eq(mb_known_hosts_add(file, "*", false, mb_blob_of(&key), &err), 0);
    ck_assert_int_eq(judge(file, "hidden", &line), MB_KEY_IS_KNOWN);
    mb_known_hosts_free(file);

    file = mb_known_hosts_load(path, &err);
    unlink(path);
    ck_assert_int_eq(judge(file, "old", &line), MB_KEY_IS_KNOWN);
    ck_assert_int_eq(judge(file, "plain", &line), MB_KEY_IS_KNOWN);
    ck_assert_int_eq(judge(file, "hidden", &line), MB_KEY_IS_KNOWN);
    ck_assert_ptr_null(file->keys.items[line - 1].patterns);
    ck_assert_int_eq(judge(file, "another", &line), MB_KEY_IS_UNKNOWN);
    mb_known_hosts_free(file);
}

START_TEST(a_fingerprint_is_the_one_that_ssh_keygen_shows)
{
    mb_auto_buf struct mb_buf key = {0};
    mb_auto_buf struct mb_buf text = {0};

    ck_assert(mb_key_parse_text(OURS, &key));
    mb_key_add_fingerprint(&text, mb_blob_of(&key));
    ck_assert_str_eq(text.data, FINGERPRINT);
}

Suite *known_hosts_suite(void)
{
    const TTest *tests[] = {
        each_kind_of_line_gives_its_verdict,
        an_added_key_vouches_for_its_name_alone,
        a_fingerprint_is_the_one_that_ssh_keygen_shows,
        NULL,
    };

    return suite_of("known_hosts", tests);
}
