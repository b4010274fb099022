#include "unit/suites.h"

#include "data/json.h"

static void assert_rewrites(const char *text, unsigned style, const char *expected)
{
    struct mb_error err;
    mb_auto_buf struct mb_buf out = {0};
    json_auto_t *value = mb_json_parse(text, strlen(text), &err);

    ck_assert_msg(value, "%s: %s", text, err.message);
    mb_json_write(&out, value, style);
    ck_assert_str_eq(mb_buf_str(&out), expected);
}

START_TEST(values_come_back_as_they_were_sent)
{
    static const char *const texts[] = {
        "[0,-0,1,-9223372036854775808,9223372036854775808,1208925819614629174706176]",
        "[0.1,1.0,1.10,-0.0,1e+16,1e16,1e999,5e-324,0.30000000000000004,1e-05,123456.789]",
        "[NaN,Infinity,-Infinity,true,false,null]",
        "[\"1\",\"true\",\"{}\",\"\\u0000\",\"\\ud83d\\ude00\",\"\\udc80\\udcff\",\"\\ud800x\"]",
        "[\"\\udced\\udca0\\udc80\",\"\\u2028\",\"\\\"\\\\\\n\\u007f\"]",
        "{\"b\":{},\"a\\u0000x\":[],\"a\":1,\"\\udce9\":2,\"\":3}",
    };

    for (size_t i = 0; i < MB_COUNT(texts); i++)
        assert_rewrites(texts[i], 0, texts[i]);
}

/* The bytes that start every hidden mark, as a host would write them. */
#define MARK "\\udcff\\udcc0\\udcf9\\udcfe\\udcc1\\udcfb\\udcf5\\udcfd\\udcf7"

START_TEST(a_forged_mark_makes_no_bad_number_and_no_other_name)
{
    static const char *const texts[] = {
        "[\"1e+-\\u0000" MARK "\\udcfa\",\"Nan\\u0000" MARK "\\udcfa\"]",
        "{\"" MARK "\\udcf8ansible_host\":1,\"" MARK "\\udcf8\\\"ansible_host\\\"\":2}",
        "{\"" MARK "\\udcfa0061nsible_host\":1}",
    };

    for (size_t i = 0; i < MB_COUNT(texts); i++)
        assert_rewrites(texts[i], 0, texts[i]);
}

START_TEST(styles_change_only_the_layout)
{
    const char *text = "{\"b\":[1,\"\\u00e9'\\n\"],\"a\":{}}";

    assert_rewrites(text, MB_JSON_SPACED | MB_JSON_UNICODE, "{\"b\": [1, \"é'\\n\"], \"a\": {}}");
    assert_rewrites(text, MB_JSON_U_ESCAPES, "{\"b\":[1,\"\\u00e9\\u0027\\u000a\"],\"a\":{}}");
    assert_rewrites("{\"b\":[1],\"a\":{}}", MB_JSON_INDENT | MB_JSON_SORTED,
                    "{\n    \"a\": {},\n    \"b\": [\n        1\n    ]\n}");
    assert_rewrites("\"\\u001b\\u009b\\u202e\"", MB_JSON_UNICODE, "\"\\u001b\\u009b\\u202e\"");
}

START_TEST(an_exact_number_is_a_number_and_not_a_string)
{
    struct mb_error err;
    json_auto_t *list = mb_json_parse("[1.50, \"1.50\", 0.00]", 20, &err);

    ck_assert(mb_json_is_number(json_array_get(list, 0)));
    ck_assert(!mb_json_is_string(json_array_get(list, 0)));
    ck_assert(mb_json_to_double(json_array_get(list, 0)) == 1.5);
    ck_assert(mb_json_is_string(json_array_get(list, 1)));
    ck_assert(!mb_json_truthy(json_array_get(list, 2)));

    json_auto_t *empty = mb_json_literal("", 0);
    ck_assert(!mb_json_truthy(empty));
}

START_TEST(python_text_matches_str)
{
    const char *text = "[true, null, \"x\", \"it's\", {\"k\": 1.5}, \"\\u0001\"]";
    struct mb_error err;
    mb_auto_buf struct mb_buf out = {0};
    json_auto_t *value = mb_json_parse(text, strlen(text), &err);

    mb_json_add_str(&out, value);
    ck_assert_str_eq(out.data, "[True, None, 'x', \"it's\", {'k': 1.5}, '\\x01']");
}

START_TEST(errors_give_the_place_and_the_cause)
{
    static const char *const cases[][2] = {
        {"", "line 1, column 1: expected a value"},
        {"{\"a\": 1,\n 'b': 2}", "line 2, column 2: expected a name in double quotes"},
        {"[1 2]", "line 1, column 4: expected ',' or ']'"},
        {"\"C:\\dir\"", "line 1, column 4: unknown escape; write a backslash as \\\\"},
        {"{} x", "line 1, column 4: more text after the value"},
        {"\"abc", "line 1, column 5: the string has no closing quote"},
    };
    struct mb_error err;
    char deep[1000];

    for (size_t i = 0; i < MB_COUNT(cases); i++) {
        ck_assert_ptr_null(mb_json_parse(cases[i][0], strlen(cases[i][0]), &err));
        ck_assert_str_eq(err.message, cases[i][1]);
    }
    memset(deep, '[', sizeof deep);
    ck_assert_ptr_null(mb_json_parse(deep, sizeof deep, &err));
    ck_assert_int_eq(err.code, MB_ERR_LIMIT);
}

Suite *json_suite(void)
{
    const TTest *tests[] = {
        values_come_back_as_they_were_sent,
        styles_change_only_the_layout,
        an_exact_number_is_a_number_and_not_a_string,
        python_text_matches_str,
        errors_give_the_place_and_the_cause,
        a_forged_mark_makes_no_bad_number_and_no_other_name,
        NULL,
    };

    return suite_of("json", tests);
}
