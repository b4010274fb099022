/* What the recorded table cannot show: layers, laziness, the helper's life and exact messages. */
#include "in_coroutine.h"
#include "unit/suites.h"

#include "data/yaml.h"
#include "template/internal.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static struct mb_templar *templar;
static struct mb_scope *scope;
static unsigned hosts_opened;

static json_t *parse(const char *text)
{
    struct mb_error err;
    json_t *value = mb_yaml_parse(text, strlen(text), "test", NULL, &err);

    ck_assert_msg(value, "%s", err.message);
    return value;
}

static void add(struct mb_scope *to, const char *text, enum mb_layer layer)
{
    json_auto_t *mapping = parse(text);

    mb_scope_add(to, mapping, layer);
}

static void begin(struct mb_scheduler *scheduler, const char *source, const char *data)
{
    templar = mb_templar_new(&(struct mb_templar_options){.python.scheduler = scheduler});
    scope = mb_scope_new(templar);
    add(scope, source, MB_LAYER_SOURCE);
    add(scope, data, MB_LAYER_DATA);
}

static void end(void)
{
    mb_scope_free(scope);
    mb_templar_free(templar);
}

static void assert_gives(const char *text, const char *expected)
{
    struct mb_error err;
    mb_auto_buf struct mb_buf out = {0};
    json_auto_t *source = mb_json_string(text), *value = mb_template(scope, source, &err);

    ck_assert_msg(value, "%s: %s", text, err.message);
    mb_json_write(&out, value, 0);
    ck_assert_str_eq(out.data, expected);
}

static void assert_fails(const char *text, enum mb_code code, const char *words)
{
    struct mb_error err;
    json_auto_t *source = mb_json_string(text);

    ck_assert_ptr_null(mb_template(scope, source, &err));
    ck_assert_msg(err.code == code && strstr(err.message, words), "%s: %s", text, err.message);
}

START_WAITING_TEST(plain_paths_start_no_helper)
{
    begin(scheduler, "{a: {b: [x, '{{ c }}']}, c: 1, k: b}", "{c: 2}");
    json_auto_t *terms = parse("['{{ a.b }}', '{{ omit }}', 3]");
    struct mb_error err;
    json_auto_t *items = mb_template_lookup(scope, "items", terms, NULL, &err);
    json_auto_t *omitted = mb_template_expression(scope, "omit", &err);

    ck_assert_uint_eq(json_array_size(items), 3);
    ck_assert(mb_template_omitted(scope, omitted));
    assert_gives("{{ a[k] }}", "[\"x\",2]");
    assert_gives("{{ a['b'][0] }}:{{ a.b.1 }}\n", "\"x:2\\n\"");
    assert_fails("{{ a.b[2] }}", MB_ERR_UNDEFINED, "'a.b[2]' is undefined");
    ck_assert_ptr_null(mb_template_variable(scope, "absent", &err));
    ck_assert_int_eq(err.code, MB_ERR_NOT_FOUND);
    ck_assert_uint_eq(templar->pool.count, 0);
    end();
}

START_WAITING_TEST(data_is_never_evaluated)
{
    static const char *const ways[] = {"{{ fact }}",
                                       "{{ via }}",
                                       "{{ via | trim }}",
                                       "{{ vars['fa' ~ 'ct'] }}",
                                       "{{ [via] | first }}",
                                       "{{ lookup('vars', 'via') }}",
                                       "{{ q('list', via)[0] }}"};
    struct mb_error err;

    begin(scheduler, "{via: '{{ fact }}'}", "{fact: '{{ 6 * 7 }}', claim: 1 == 1, omit: 1}");
    for (size_t i = 0; i < MB_COUNT(ways); i++)
        assert_gives(ways[i], "\"{{ 6 * 7 }}\"");
    assert_gives("{{ [omit] }}", "[]");
    json_auto_t *condition = mb_json_string("{{ claim }}");
    ck_assert_int_eq(mb_template_condition(scope, condition, NULL, &err), -1);
    end();
}

/* ansible-core 2.20 fails on each of these. */
START_WAITING_TEST(some_templates_are_taken_leniently)
{
    begin(scheduler, "{site: {}}", "{}");
    assert_gives("{{ site[absent] | default(1) }}", "1");
    assert_gives("{{ 1 if site }}", "\"\"");
    assert_gives("{% for i in [1, 2] %}{% do i %}{{ i }}{% break %}{% endfor %}", "1");
    assert_gives("{{ (1 if site) | default(2) }}", "2");
    assert_gives("{{ lookup('first_found', [absent, '/dev/null']) }}", "\"/dev/null\"");
    end();
}

START_WAITING_TEST(values_survive_the_helper)
{
#define ODD                                                                                        \
    "[1208925819614629174706176,1.10,1e999,NaN,\"a\\u0000\\udcff\\ud83d\\ude00\",{"                \
    "\"\\udce9\\u0000\":1}]"
    begin(scheduler, "{vlans: {30: voice}}", "{\"odd\": " ODD "}");
    assert_gives("{{ odd | list }}", ODD);
    assert_gives("v{{ odd[1] }}", "\"v1.1\"");
    add(scope, "{copy: '{{ dict(vlans) }}'}", MB_LAYER_SOURCE);
    assert_gives("{{ copy | first }}", "30");
    end();
}

static json_t *host_names(void *unused, struct mb_error *err)
{
    (void)unused, (void)err;
    return parse("[a, b]");
}

static struct mb_scope *open_host(void *map, const char *name, struct mb_error *err)
{
    if (!mb_streq(name, "a") && !mb_streq(name, "b")) {
        mb_fail(err, MB_ERR_NOT_FOUND, "no such host");
        return NULL;
    }
    struct mb_scope *host = mb_scope_new(templar);
    hosts_opened++;
    add(host, "{url: 'x://{{ me }}', bad: '{{ absent }}', cycle: '{{ hostvars.b.cycle }}'}",
        MB_LAYER_SOURCE);
    mb_scope_set(host, "me", mb_json_string(name));
    mb_scope_set_map(host, "hostvars", map, map);
    return host;
}

START_WAITING_TEST(hostvars_opens_only_what_is_used)
{
    static struct mb_scope_map map = {host_names, open_host};

    begin(scheduler, "{me: asker, other: '{{ hostvars[peer] }}'}", "{peer: b}");
    mb_scope_set_map(scope, "hostvars", &map, &map);
    assert_gives("{{ hostvars[peer].url }}", "\"x://b\"");
    assert_gives("{{ hostvars[peer].url | upper }}", "\"X://B\"");
    assert_gives("{{ hostvars | list }}", "[\"a\",\"b\"]");
    ck_assert_uint_eq(hosts_opened, 2);
    assert_gives("{{ ['a', 'b'] | map('extract', hostvars, 'url') }}", "[\"x://a\",\"x://b\"]");
    assert_gives("{{ hostvars.values() | map(attribute='me') }}", "[\"a\",\"b\"]");
    assert_gives("{{ [hostvars.a.get('no', 1), 'bad' in hostvars.a, 'c' in hostvars] }}",
                 "[1,true,false]");
    assert_gives("{{ other.url }}", "\"x://b\"");
    assert_fails("{{ hostvars.c.url }}", MB_ERR_UNDEFINED, "'hostvars.c' is undefined");
    assert_fails("{{ hostvars.a.cycle }}", MB_ERR_INPUT, "recursive loop");
    end();
}

static json_t *many(const char *prefix)
{
    json_t *list = json_array();

    for (int i = 0; i < 100; i++)
        json_array_append_new(list, mb_json_format("%s%d", prefix, i));
    return list;
}

static struct mb_jinja *only_helper(void)
{
    ck_assert_uint_eq(templar->pool.count, 1);
    return MB_CONTAINER(templar->pool.idle.next, struct mb_jinja, node);
}

START_WAITING_TEST(a_large_value_is_kept_until_a_template_changes_it)
{
    json_auto_t *rows = many("r"), *absent = mb_json_string("'u' in users"),
                *present = mb_json_string("'u99' in users");
    struct mb_error err;

    begin(scheduler, "{alias: '{{ users }}'}", "{}");
    mb_scope_set(scope, "users", many("u"));
    json_array_set_new(rows, 0, parse("{k: 1}"));
    mb_scope_set(scope, "rows", json_incref(rows));
    for (int i = 0; i < 3; i++) {
        ck_assert_int_eq(mb_template_condition(scope, absent, NULL, &err), 0);
        ck_assert_int_eq(mb_template_condition(scope, present, NULL, &err), 1);
        assert_gives("{{ users | length }} {{ (rows | first).k }}", "\"100 1\"");
    }
    /* Only a helper that is sent nothing can miss this. */
    json_array_set_new(rows, 1, mb_json_string("unseen"));
    assert_gives("{{ (rows | list)[1] }}", "\"r1\"");
    for (int i = 0; i < 3; i++) {
        assert_gives("{{ users | length }} {{ alias.pop() }} {{ users | length }}",
                     "\"100 u99 100\"");
        assert_gives("{{ users.append(1) }}{{ users | length }}", "101");
        assert_gives("{{ (rows | first).update(k=rows[0].k + 1) }}{{ rows[0].k }}", "2");
        assert_gives("{{ rows[0].update(k=3) }}{{ (rows | first).k }}", "3");
        assert_gives("{{ users | length }} {{ (rows | first).k }}", "\"100 1\"");
    }
    end();
}

static struct mb_scope *open_numbered(void *values, const char *name, struct mb_error *err)
{
    struct mb_scope *host = mb_scope_new(templar);

    (void)err;
    hosts_opened++;
    add(host, mb_streq(name, "20") ? "{v: '{{ 0 + 0 }}'}" : "{}", MB_LAYER_SOURCE);
    if (!mb_streq(name, "20") && !mb_streq(name, "21"))
        mb_scope_set(host, "v", json_integer(*(int *)values));
    return host;
}

START_WAITING_TEST(hostvars_that_are_read_ahead_are_current)
{
    static const char sum[] = "{% set all = namespace(sum=0) %}{% for h in range(n) %}"
                              "{% set all.sum = all.sum + hostvars[h | string].v | default(0) %}"
                              "{% endfor %}{{ all.sum }}";
    static const struct mb_scope_map map = {host_names, open_numbered};
    int value = 1;

    begin(scheduler, "{}", "{n: 30}");
    mb_scope_set_map(scope, "hostvars", &map, &value);
    assert_gives(sum, "28");
    value = 2;
    assert_gives(sum, "56");
    add(scope, "{n: 10}", MB_LAYER_DATA);
    hosts_opened = 0;
    assert_gives(sum, "20");
    ck_assert_uint_eq(hosts_opened, 30);
    end();
}

static struct mb_scope *open_alike(void *variables, const char *name, struct mb_error *err)
{
    struct mb_scope *host = mb_scope_new(templar);

    (void)name, (void)err;
    mb_scope_add(host, variables, MB_LAYER_SOURCE);
    return host;
}

/* What a loop's body gives for the last of twelve hosts, whether or not that was read ahead. */
static void assert_last_gives(const char *body, const char *expected)
{
    mb_auto_free char *loop =
        mb_format("{%% for h in 'abcdefghijkl' %%}{%% set text %%}<%s>{%% endset %%}"
                  "{{ text if loop.last else none }}{%% endfor %%}",
                  body);

    for (int i = 0; i < 3; i++)
        assert_gives(loop, expected);
}

START_WAITING_TEST(reading_ahead_changes_no_result)
{
    static const struct mb_scope_map map = {host_names, open_alike};
    static const char either[] = "{{ hostvars[h].late | default('none') }} {{ hostvars[h].url }}";
    json_auto_t *variables = json_pack("{s{si} ss ss ss}", "d", "n", 1, "url", "x://{{ d.n }}",
                                       "sum", "{{ d.n + 1 }}", "items", "mine");

    begin(scheduler, "{}", "{}");
    mb_scope_set_map(scope, "hostvars", &map, variables);
    assert_last_gives("{{ hostvars[h].d.n }}{{ hostvars[h].d.update(n=5) }}{{ hostvars[h].d.n }}",
                      "\"<15>\"");
    assert_last_gives("{{ hostvars[h].sum }} {{ h | extract(hostvars, ['d', 'n']) }}", "\"<2 1>\"");
    assert_last_gives("{{ hostvars[h]['items'] }} {{ hostvars[h].items is callable }}",
                      "\"<mine True>\"");
    assert_last_gives("{{ hostvars[h].url }}{{ hostvars[[h]] | default('') }}", "\"<x://1>\"");
    assert_last_gives(either, "\"<none x://1>\"");
    mb_json_set(variables, "late", json_false());
    mb_json_set(variables, "d", json_pack("{si}", "n", 2));
    assert_last_gives(either, "\"<False x://2>\"");
    mb_json_set(variables, "late", mb_json_string("{{ d.n * 2 }}"));
    assert_last_gives(either, "\"<4 x://2>\"");
    json_object_del(variables, "late");
    assert_last_gives(either, "\"<none x://2>\"");
    end();
}

static void assert_file_fails(const char *text, enum mb_code code, const char *words)
{
    struct mb_error err;
    mb_auto_buf struct mb_buf out = {0};

    ck_assert_int_eq(mb_write_file("t.j2", text, strlen(text), 0600, &err), 0);
    ck_assert_int_eq(mb_template_file(scope, "./t.j2", NULL, &out, &err), -1);
    ck_assert_msg(err.code == code && strstr(err.message, words), "%s: %s", text, err.message);
}

START_WAITING_TEST(errors_name_the_cause_and_the_place)
{
    begin(scheduler, "{via: '{{ absent }}'}", "{}");
    assert_file_fails("a\n{{ via }}\n", MB_ERR_UNDEFINED, "t.j2:2: 'absent' is undefined");
    assert_file_fails("#jinja2: trim_blocks: False\n\n{% if via %}{% endif %}", MB_ERR_UNDEFINED,
                      "t.j2:3: 'absent'");
    assert_file_fails("\n\n{% fi %}\n", MB_ERR_INPUT, "t.j2:3: syntax error");
    assert_file_fails("{% include 'absent.j2' %}", MB_ERR_INPUT, "t.j2:1: could not find");
    assert_file_fails("{% include 't.j2' %}", MB_ERR_LIMIT, "without end");
    assert_file_fails("{{ lookup('template', 't.j2') }}", MB_ERR_LIMIT, "deeper than the limit");
    assert_fails("{{ lookup('absent', errors='ignore') }}", MB_ERR_UNSUPPORTED, "'absent'");
    assert_fails("{{ lookup.__globals__ }}", MB_ERR_INPUT, "unsafe");
    end();
}

START_WAITING_TEST(the_helper_has_its_own_session_and_is_replaced_if_it_dies)
{
    begin(scheduler, "{}", "{}");
    assert_gives("{{ 1 + 1 }}", "2");
    pid_t pid = only_helper()->helper.pid;
    ck_assert_int_eq(getsid(pid), pid);
    kill(pid, SIGTERM);
    ck_assert_int_eq(waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
    assert_fails("{{ 1 + 1 }}", MB_ERR_SYSTEM, "stopped unexpectedly");
    assert_gives("{{ 1 + 1 }}", "2");
    end();
}

Suite *scope_suite(void)
{
    const TTest *tests[] = {
        plain_paths_start_no_helper,
        data_is_never_evaluated,
        some_templates_are_taken_leniently,
        values_survive_the_helper,
        hostvars_opens_only_what_is_used,
        a_large_value_is_kept_until_a_template_changes_it,
        hostvars_that_are_read_ahead_are_current,
        reading_ahead_changes_no_result,
        errors_name_the_cause_and_the_place,
        the_helper_has_its_own_session_and_is_replaced_if_it_dies,
        NULL,
    };

    return suite_of("scope", tests);
}
