/* Holds templating to the outcomes that tests/record-templates took from ansible-core. */
#include "in_coroutine.h"
#include "unit/suites.h"

#include "base/file.h"
#include "data/yaml.h"
#include "template/template.h"

static const unsigned char cases_yml[] = {
#include "tests/unit/templates.yml.inc"
};
static const unsigned char outcomes_json[] = {
#include "tests/unit/templates.json.inc"
};
static const unsigned char older_outcomes_json[] = {
#include "tests/unit/templates-2.14.json.inc"
};

typedef json_t *evaluate_fn(const struct mb_scope *scope, json_t *source, struct mb_error *err);

static void locate(void *unused, struct mb_python_setup *setup)
{
    const char *root = getenv("MODBALL_TEST_ANSIBLE_ROOT");

    (void)unused;
    mb_buf_add_str(&setup->ansible_root, root ? root : "/usr/lib/python3/dist-packages");
    mb_buf_printf(&setup->python, "%s/../../../bin/python3", setup->ansible_root.data);
}

static json_t *load(const unsigned char *text)
{
    struct mb_error err;
    json_t *value = mb_yaml_parse((const char *)text, strlen((const char *)text), "t", NULL, &err);

    ck_assert_msg(value, "%s", err.message);
    return value;
}

static void write_files(json_t *files)
{
    struct mb_error err;
    const char *path;
    json_t *text;

    json_object_foreach(files, path, text) {
        mb_auto_free char *dir = mb_dirname(path);
        ck_assert_int_eq(mb_make_dirs(dir, 0700, &err), 0);
        ck_assert_int_eq(
            mb_write_file(path, json_string_value(text), json_string_length(text), 0600, &err), 0);
    }
}

static json_t *as_template(const struct mb_scope *scope, json_t *source, struct mb_error *err)
{
    return mb_template(scope, source, err);
}

static json_t *as_condition(const struct mb_scope *scope, json_t *source, struct mb_error *err)
{
    int holds = mb_template_condition(scope, source, NULL, err);

    return holds < 0 ? NULL : json_boolean(holds);
}

static json_t *as_loop(const struct mb_scope *scope, json_t *source, struct mb_error *err)
{
    const char *name = json_object_iter_key(json_object_iter(source));

    return mb_template_lookup(scope, name, json_object_get(source, name), NULL, err);
}

static json_t *as_render(const struct mb_scope *scope, json_t *source, struct mb_error *err)
{
    mb_auto_free char *path = mb_path_join("templates", mb_json_get_string(source, "src"));
    mb_auto_buf struct mb_buf text = {0};

    return mb_template_file(scope, path, source, &text, err) < 0 ? NULL : mb_json_from_buf(&text);
}

/* These show the workings of an older Ansible: its classes, and the text that stood for `omit`. */
static bool is_not_imitated(const json_t *outcome)
{
    static const char *const signs[] = {"omit_place_holder", "<class", "guarded_number"};
    mb_auto_buf struct mb_buf text = {0};

    mb_json_write(&text, outcome, 0);
    for (size_t i = 0; i < MB_COUNT(signs); i++)
        if (strstr(mb_buf_str(&text), signs[i]))
            return true;
    return false;
}

static void compare(const struct mb_scope *scope, const json_t *outcome, evaluate_fn *evaluate,
                    struct mb_buf *report)
{
    mb_auto_buf struct mb_buf wanted = {0}, got = {0};
    const char *error = mb_json_get_string(outcome, "error");
    struct mb_error err;
    json_auto_t *value = evaluate(scope, json_object_get(outcome, "case"), &err);

    if (error)
        mb_buf_add_str(&wanted, error);
    else
        mb_json_write(&wanted, json_object_get(outcome, "value"), 0);
    if (value)
        mb_json_write(&got, value, 0);
    else
        mb_buf_add_str(&got, err.code == MB_ERR_UNDEFINED ? "undefined" : "other");
    if (mb_streq(wanted.data, got.data))
        return;
    mb_json_write(report, outcome, 0);
    mb_buf_printf(report, "\n    but got %s %s\n", got.data, value ? "" : err.message);
}

static const char *older_version(void *unused)
{
    (void)unused;
    return "2.14.18";
}

static void compare_all(struct mb_scheduler *scheduler, enum mb_rules rules,
                        const unsigned char *recorded)
{
    static const struct {
        const char *name;
        evaluate_fn *evaluate;
    } kinds[] = {{"templates", as_template},
                 {"conditions", as_condition},
                 {"loops", as_loop},
                 {"renders", as_render}};
    json_auto_t *cases = load(cases_yml), *outcomes = load(recorded);
    struct mb_templar *templar = mb_templar_new(&(struct mb_templar_options){
        .python = {scheduler, locate}, .rules = rules, .installed_version = older_version});
    struct mb_scope *scope = mb_scope_new(templar);
    mb_auto_strv struct mb_strv search = {0};
    mb_auto_buf struct mb_buf report = {0};
    struct mb_error err;

    write_files(json_object_get(cases, "files"));
    mb_strv_add(&search, ".");
    mb_scope_set_search_path(scope, &search);
    mb_scope_add(scope, json_object_get(cases, "vars"), MB_LAYER_SOURCE);
    ck_assert_int_eq(mb_templar_add_plugins(templar, ".", &err), 0);
    for (size_t k = 0; k < MB_COUNT(kinds); k++) {
        const json_t *list = json_object_get(outcomes, kinds[k].name);
        ck_assert_uint_eq(json_array_size(list),
                          json_array_size(json_object_get(cases, kinds[k].name)));
        for (size_t i = 0; i < json_array_size(list); i++) {
            const json_t *outcome = json_array_get(list, i);
            if (rules == MB_RULES_2_20 ||
                (json_object_get(outcome, "value") && !is_not_imitated(outcome)))
                compare(scope, outcome, kinds[k].evaluate, &report);
        }
    }
    mb_scope_free(scope);
    mb_templar_free(templar);
    fputs(mb_buf_str(&report), stderr);
    ck_assert_msg(!report.len, "some outcomes differ; see above");
}

START_WAITING_TEST(outcomes_are_those_of_2_20)
{
    compare_all(scheduler, MB_RULES_2_20, outcomes_json);
}

/* What failed there may work here. */
START_WAITING_TEST(outcomes_by_the_installed_rules_are_those_of_2_14)
{
    compare_all(scheduler, MB_RULES_INSTALLED, older_outcomes_json);
}

Suite *template_suite(void)
{
    const TTest *tests[] = {outcomes_are_those_of_2_20,
                            outcomes_by_the_installed_rules_are_those_of_2_14, NULL};

    return suite_of("template", tests);
}
