#include "unit/suites.h"

#include "base/shell.h"
#include "base/text.h"
#include "data/textfile.h"
#include "format/frame.h"

START_TEST(any_word_survives_quoting_and_splitting)
{
    static const char alphabet[] = "a '\"\\$`!#\n\t*~;\xff";
    unsigned seed = 1;
    struct mb_error err;

    for (int round = 0; round < 2000; round++) {
        mb_auto_buf struct mb_buf line = {0};
        mb_auto_strv struct mb_strv words = {0};
        char word[12] = {0};
        for (int i = rand_r(&seed) % 11; i-- > 0;)
            word[i] = alphabet[(size_t)rand_r(&seed) % (sizeof alphabet - 1)];
        mb_shell_quote(&line, word);
        ck_assert_int_eq(mb_shell_split(line.data, true, &words, &err), 0);
        ck_assert_uint_eq(words.count, 1);
        ck_assert_str_eq(words.items[0], word);
    }
}

START_TEST(control_characters_are_spelled_out)
{
    static const char text[] = "é\033[2J\r\0\xc2\x9b\xff\n";
    mb_auto_buf struct mb_buf out = {0};

    mb_add_printable(&out, text, sizeof text - 1);
    ck_assert_str_eq(out.data, "é\\x1b[2J\\x0d\\x00\\u009b\\xff\n");
}

START_TEST(base64_follows_the_standard)
{
    static const char *const pairs[][2] = {
        {"", ""}, {"f", "Zg=="}, {"fo", "Zm8="}, {"foo", "Zm9v"}};
    mb_auto_buf struct mb_buf junk = {0};

    for (size_t i = 0; i < MB_COUNT(pairs); i++) {
        mb_auto_buf struct mb_buf coded = {0}, plain = {0};
        mb_add_base64(&coded, pairs[i][0], strlen(pairs[i][0]));
        ck_assert_str_eq(mb_buf_str(&coded), pairs[i][1]);
        ck_assert(mb_decode_base64(&plain, coded.data, coded.len));
        ck_assert_str_eq(mb_buf_str(&plain), pairs[i][0]);
    }
    ck_assert(!mb_decode_base64(&junk, "Z*==", 4));
}

START_TEST(saved_text_reads_like_clean_text)
{
    static const char windows[] = "\xef\xbb\xbfk\r\nz\r", wide[] = "\xff\xfek\0\r\0\n\0z\0\n";
    mb_auto_buf struct mb_buf a = {0}, b = {0};
    struct mb_error err;

    mb_buf_add_str(&a, windows);
    mb_buf_add(&b, wide, sizeof wide);
    ck_assert_int_eq(mb_clean_text(&a, "a", &err) | mb_clean_text(&b, "b", &err), 0);
    ck_assert_str_eq(a.data, "k\nz\n");
    ck_assert_str_eq(b.data, "k\nz\n");
}

START_TEST(a_near_miss_gets_a_suggestion)
{
    struct mb_suggestion near = {.typed = "pnig"}, far = {.typed = "zebra"};

    mb_suggest(&near, "pip");
    mb_suggest(&near, "ping");
    mb_suggest(&far, "ping");
    ck_assert_str_eq(near.best, "ping");
    ck_assert_str_eq(far.best, "");
}

START_TEST(numbers_stop_at_their_bound)
{
    uint64_t value;

    ck_assert(mb_parse_unsigned("65535", 65535, &value) && value == 65535);
    ck_assert(!mb_parse_unsigned("65536", 65535, &value));
    ck_assert(!mb_parse_unsigned("18446744073709551616", UINT64_MAX, &value));
    ck_assert(!mb_parse_unsigned("", 9, &value) && !mb_parse_unsigned("-1", 9, &value));
}

START_TEST(a_frame_is_whole_or_awaited_or_refused)
{
    mb_auto_buf struct mb_buf wire = {0};
    struct mb_frame frame;
    struct mb_error err;

    mb_frame_add(&wire, MB_FRAME_STDOUT, "abc", 3);
    ck_assert_int_eq(mb_frame_parse(wire.data, wire.len - 1, &frame, &err), 0);
    ck_assert_int_eq(mb_frame_parse(wire.data, wire.len, &frame, &err), 8);
    ck_assert_mem_eq(frame.body, "abc", 3);
    ck_assert_int_eq(mb_frame_parse("O\xff\xff\xff\xff", 5, &frame, &err), -1);
}

Suite *base_suite(void)
{
    const TTest *tests[] = {
        any_word_survives_quoting_and_splitting,
        control_characters_are_spelled_out,
        base64_follows_the_standard,
        saved_text_reads_like_clean_text,
        a_near_miss_gets_a_suggestion,
        numbers_stop_at_their_bound,
        a_frame_is_whole_or_awaited_or_refused,
        NULL,
    };

    return suite_of("base", tests);
}
