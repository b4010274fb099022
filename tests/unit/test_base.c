#include "unit/suites.h"

#include "base/regex.h"
#include "base/shell.h"
#include "base/table.h"
#include "base/text.h"
#include "data/textfile.h"
#include "format/frame.h"

#include <stdio.h>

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

START_TEST(sizes_read_in_whole_units)
{
    ck_assert(mb_streq(mb_size_text(64 * MB_MIB), "64 MiB"));
    ck_assert(mb_streq(mb_size_text(1536 * MB_KIB), "1536 KiB"));
    ck_assert(mb_streq(mb_size_text((uint64_t)2048 << 30), "2048 GiB"));
    ck_assert(mb_streq(mb_size_text(0), "0 bytes"));
    ck_assert(mb_streq(mb_size_text(UINT64_MAX), "18446744073709551615 bytes"));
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

START_TEST(a_table_agrees_with_an_array)
{
    static char values[500];
    bool held[MB_COUNT(values)] = {0};
    struct mb_table table = {0};
    struct mb_error err;
    unsigned seed = 1;
    size_t count = 0;

    for (int step = 0; step < 20000; step++) {
        size_t i = (size_t)rand_r(&seed) % MB_COUNT(values);
        bool wanted = rand_r(&seed) % 2;
        char name[24];
        snprintf(name, sizeof name, "%zu", i);
        ck_assert_ptr_eq(mb_table_get(&table, name), held[i] ? &values[i] : NULL);
        if (wanted)
            ck_assert_int_eq(mb_table_set(&table, name, &values[i], &err), 0);
        else
            mb_table_remove(&table, name);
        count = count + wanted - held[i];
        held[i] = wanted;
        ck_assert_uint_eq(table.count, count);
    }
    for (size_t i = 0; i < table.count; i++)
        ck_assert_ptr_eq(table.entries[i].value, &values[strtol(table.entries[i].name, NULL, 10)]);
    mb_table_free(&table, NULL);
    ck_assert_ptr_null(mb_table_get(&table, "1"));
}

static int search(const char *python, const char *text, struct mb_error *err)
{
    mb_auto_regex struct mb_regex *regex = mb_regex_compile(python, 0, err);

    return regex ? mb_regex_matches(regex, text, err) : -1;
}

/* The answers are those of Python's re.search. */
START_TEST(a_regular_expression_means_what_it_does_in_python)
{
    static const struct {
        const char *python, *text;
        int found;
    } cases[] = {
        {"^(?!h1)", "h1", 0},
        {"^(?!h1)", "h2", 1},
        {"(?P<x>a)(?P=x)", "baa", 1},
        {"a\\Z", "a\n", 0},
        {"a$", "a\n", 1},
        {"a\\\\Z", "a\\Z", 1},
        {"^a{,2}$", "aa", 1},
        {"^a{,2}$", "aaa", 0},
        {"^a{,x}$", "a{,x}", 1},
        {"[[:digit:]]", "1", 0},
        {"[[:digit:]]", "g]", 1},
        {"[:a:]", "a", 1},
        {"[]{,}]", "0", 0},
        {"^[\\w-]+$", "a-b", 1},
        {"^[\\w-.]+$", "a-b.c", 1}, /* an error in Python 3.7 and later */
        {"\\v", "\n", 0},
        {"^\\u00e9.\\w$", "ééé", 1},
        {"(?i)É", "é", 1},
        {"b",
         "\xff"
         "b",
         1},
        {"a\\", "a", -1},
        {"[a", "a", -1},
    };
    struct mb_error err;

    for (size_t i = 0; i < MB_COUNT(cases); i++)
        ck_assert_msg(search(cases[i].python, cases[i].text, &err) == cases[i].found, "%s on %s",
                      cases[i].python, cases[i].text);
}

START_TEST(a_match_that_would_take_years_stops_at_the_limit)
{
    struct mb_error err;

    ck_assert_int_eq(search("^(a+)+$", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!", &err),
                     -1);
    ck_assert_int_eq(err.code, MB_ERR_LIMIT);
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
        sizes_read_in_whole_units,
        a_frame_is_whole_or_awaited_or_refused,
        a_table_agrees_with_an_array,
        a_regular_expression_means_what_it_does_in_python,
        a_match_that_would_take_years_stops_at_the_limit,
        NULL,
    };

    return suite_of("base", tests);
}
