/* Plain scalars and merge keys are held to Ansible's reading in test_template.c. */
#include "unit/suites.h"

#include "base/limits.h"
#include "data/yaml.h"

static json_t *parse(const char *text, struct mb_origins *origins)
{
    struct mb_error err;
    json_t *value = mb_yaml_parse(text, strlen(text), "f.yml", origins, &err);

    ck_assert_msg(value, "%s: %s", text, err.message);
    return value;
}

static void assert_reads(const char *text, const char *expected)
{
    mb_auto_buf struct mb_buf out = {0};
    json_auto_t *value = parse(text, NULL);

    mb_json_write(&out, value, 0);
    ck_assert_str_eq(mb_buf_str(&out), expected);
}

static void assert_refused(const char *text, enum mb_code code, const char *start,
                           const char *words)
{
    struct mb_error err;

    ck_assert_ptr_null(mb_yaml_parse(text, strlen(text), "f.yml", NULL, &err));
    ck_assert_msg(err.code == code && strstr(err.message, start) == err.message &&
                      strstr(err.message, words),
                  "%s", err.message);
}

START_TEST(documents_are_read_as_json_first)
{
    assert_reads("", "null");
    assert_reads("---\n# nothing\n", "null");
    assert_reads("{\"a\": 1e3,\t\"b\": 1.10, \"c\": \"\\ud83d\\ude00\"}",
                 "{\"a\":1e3,\"b\":1.10,\"c\":\"\\ud83d\\ude00\"}");
    assert_reads("{a: 1e3, b: 1.10}", "{\"a\":\"1e3\",\"b\":1.1}");
    assert_reads("[.inf, -.INF, .nan, 2020-01-02, \"\\0\", !!binary /w==]",
                 "[Infinity,-Infinity,NaN,\"2020-01-02\",\"\\u0000\",\"\\udcff\"]");
}

START_TEST(keys_keep_their_type_and_are_written_as_strings)
{
    mb_auto_buf struct mb_buf text = {0};
    json_auto_t *value = parse("{30: a, '30': b, on: c, ~: d}", NULL);

    mb_json_add_str(&text, value);
    ck_assert_str_eq(text.data, "{30: 'a', '30': 'b', True: 'c', None: 'd'}");
    ck_assert_str_eq(mb_json_key_text(json_object_iter_key(json_object_iter(value))), "30");
    assert_reads("{0x10: a, yes: b}", "{\"16\":\"a\",\"true\":\"b\"}");
}

START_TEST(unsafe_reaches_through_aliases_and_leaves_the_anchor_alone)
{
    json_auto_t *value = parse("- &a ['{{ x }}']\n- !unsafe [*a]\n", NULL);
    const json_t *inner = json_array_get(json_array_get(value, 1), 0);

    ck_assert(!mb_json_is_literal(json_array_get(json_array_get(value, 0), 0)));
    ck_assert(mb_json_is_literal(json_array_get(inner, 0)));
    assert_reads("!unsafe '{{ x }}'", "\"{{ x }}\"");
}

START_TEST(origins_give_the_line_of_each_part)
{
    struct mb_origins origins = {0};
    json_auto_t *value =
        parse("\nbase: &b\n  x: 1\nlist:\n  - a\n\n  - <<: *b\n    y: 2\n", &origins);
    json_auto_t *json = parse("{\n\"a\": [\n1,\n2]}", &origins);
    const json_t *list = json_object_get(value, "list"), *merged = json_array_get(list, 1);

    ck_assert_str_eq(mb_origin_of(&origins, value).file, "f.yml");
    ck_assert_uint_eq(mb_origin_of(&origins, value).line, 2);
    ck_assert_uint_eq(mb_origin_of_member(&origins, value, "list").line, 4);
    ck_assert_uint_eq(mb_origin_of_element(&origins, list, 1).line, 7);
    ck_assert_uint_eq(mb_origin_of_member(&origins, merged, "x").line, 3);
    ck_assert_uint_eq(mb_origin_of_member(&origins, merged, "y").line, 8);
    ck_assert_uint_eq(mb_origin_of_member(&origins, merged, "absent").line, 7);
    ck_assert_uint_eq(mb_origin_of_element(&origins, json_object_get(json, "a"), 1).line, 4);
    ck_assert_uint_eq(mb_origin_of(&origins, json_null()).line, 0);
    mb_origins_free(&origins);
}

START_TEST(errors_give_the_line_and_the_remedy)
{
    assert_refused("a: 1\nb: {{ x }}\n", MB_ERR_INPUT, "f.yml:2: ", "must be in quotes");
    assert_refused("a: 1\nb: {{ x }}/y\n", MB_ERR_INPUT, "f.yml:2: ", "must be in quotes");
    assert_refused("a:\n\tb: 1\n", MB_ERR_INPUT, "f.yml:2: ", "not tabs");
    assert_refused("```yaml\na: 1\n```\n", MB_ERR_INPUT, "f.yml:1: ", "Markdown");
    assert_refused("a: 1\nb: caf\xe9 x\n", MB_ERR_INPUT, "f.yml:2: ", "UTF-8");
    assert_refused("a: 1\nb:\xc2\xa0x\nc: 1\n", MB_ERR_INPUT, "f.yml:3: ", "no-break space");
    assert_refused("- a:\xc2\xa0x\n\n  b: 1\n", MB_ERR_INPUT,
                   "f.yml:3: ", "line above has a no-break");
    assert_refused("-\xc2\xa0z: 1\n  b: 1\n", MB_ERR_INPUT,
                   "f.yml:2: ", "line above has a no-break");
    assert_refused("a: 1\n---\nb: 2\n", MB_ERR_INPUT, "f.yml:2: ", "second document");
    assert_refused("a: &x [*x]\n", MB_ERR_INPUT, "f.yml:1: ", "*x");
    assert_refused("a: {<<: 1}\n", MB_ERR_INPUT, "f.yml:1: ", "<< takes a mapping");
    assert_refused("a: !!int x\n", MB_ERR_INPUT, "f.yml:1: ", "!!int");
    assert_refused("a: !web\n", MB_ERR_INPUT, "f.yml:1: ", "unknown tag !web");
    assert_refused("a: 1\nb: !vault |\n  00\n", MB_ERR_UNSUPPORTED, "f.yml:2: ", "!vault");
    assert_refused("$ANSIBLE_VAULT;1.1;AES256\n00\n", MB_ERR_UNSUPPORTED, "f.yml:1: ", "vault");
}

START_TEST(depth_and_alias_expansion_are_limited)
{
    mb_auto_buf struct mb_buf deep = {0}, wide = {0}, chain = {0};

    mb_buf_add_str(&wide, "- &a0 x\n");
    mb_buf_add_str(&chain, "- &a0 x\n");
    for (int i = 1; i < 300; i++) {
        mb_buf_add_char(&deep, '[');
        mb_buf_printf(&wide, "- &a%d [*a%d, *a%d]\n", i, i - 1, i - 1);
        mb_buf_printf(&chain, "- &a%d [*a%d]\n", i, i - 1);
    }
    assert_refused(deep.data, MB_ERR_LIMIT, "f.yml:1: ", "nested deeper");
    assert_refused(wide.data, MB_ERR_LIMIT, "f.yml:", "aliases expanded");
    assert_refused(chain.data, MB_ERR_LIMIT, "f.yml:201: ", "nested deeper");
}

START_TEST(too_many_values_are_refused_before_their_origins_are_kept)
{
    mb_auto_buf struct mb_buf text = {0};
    struct mb_origins origins = {0};
    struct mb_error err;

    for (int values = 0; values < MB_MAX_VALUES; values += 8)
        mb_buf_add_str(&text, "- [[[[[[[[]]]]]]]]\n");
    ck_assert_ptr_null(mb_yaml_parse(text.data, text.len, "f.yml", &origins, &err));
    ck_assert_int_eq(err.code, MB_ERR_LIMIT);
    ck_assert_ptr_null(origins.table);
}

Suite *yaml_suite(void)
{
    const TTest *tests[] = {
        documents_are_read_as_json_first,
        keys_keep_their_type_and_are_written_as_strings,
        unsafe_reaches_through_aliases_and_leaves_the_anchor_alone,
        origins_give_the_line_of_each_part,
        errors_give_the_line_and_the_remedy,
        depth_and_alias_expansion_are_limited,
        too_many_values_are_refused_before_their_origins_are_kept,
        NULL,
    };

    return suite_of("yaml", tests);
}
