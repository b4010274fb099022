/* Which lookups are built in, and the three that everyday loops use, which need no helper. */
#include "template/internal.h"

#include "base/text.h"

/* These are in mb_lookups.py. */
static const char *const in_helper[] = {"env",           "file",     "fileglob",      "first_found",
                                        "indexed_items", "nested",   "random_choice", "sequence",
                                        "subelements",   "template", "together",      "varnames",
                                        "vars",          NULL};

static int add_item(json_t *results, json_t *term, struct mb_error *err)
{
    int failed = (json_is_array(term) ? json_array_extend : json_array_append)(results, term);

    return failed ? mb_fail_memory(err) : 0;
}

static int add_whole(json_t *results, json_t *term, struct mb_error *err)
{
    return json_array_append(results, term) < 0 ? mb_fail_memory(err) : 0;
}

static int add_pairs(json_t *results, json_t *term, struct mb_error *err)
{
    const char *key;
    json_t *value;

    if (!json_is_object(term))
        return mb_fail(err, MB_ERR_INPUT, "with_dict expects a dict, not %s", mb_json_kind(term));
    json_object_foreach(term, key, value) {
        json_t *pair = json_pack("{sosO}", "key", mb_json_key_value(key), "value", value);
        if (json_array_append_new(results, pair) < 0)
            return mb_fail_memory(err);
    }
    return 0;
}

static const struct lookup {
    const char *name;
    int (*add)(json_t *results, json_t *term, struct mb_error *err);
} in_c[] = {{"dict", add_pairs}, {"items", add_item}, {"list", add_whole}};

/* NULL if the user's own plugin hides the built-in one. */
static const char *twin_name(const struct mb_templar *templar, const char *name)
{
    const char *rest = mb_after(name, "ansible.builtin.");

    if (rest)
        return rest;
    if ((rest = mb_after(name, "ansible.legacy.")))
        name = rest;
    return mb_strv_has(&templar->own_lookups, name) ? NULL : name;
}

static const struct lookup *find_in_c(const struct mb_templar *templar, const char *name)
{
    for (size_t i = 0; i < MB_COUNT(in_c); i++)
        if (mb_streq(in_c[i].name, twin_name(templar, name)))
            return &in_c[i];
    return NULL;
}

bool mb_lookup_needs_helper(const struct mb_templar *templar, const char *name)
{
    return !find_in_c(templar, name);
}

mb_waits int mb_lookup_check(struct mb_templar *templar, const char *name, struct mb_error *err)
{
    const char *twin = twin_name(templar, name);

    if (!twin || find_in_c(templar, name) || mb_one_of(twin, in_helper))
        return 0;

    mb_auto_scope struct mb_scope *scope = mb_scope_new(templar);
    mb_auto_evaluation struct mb_evaluation evaluation = {0};
    if (mb_evaluation_begin(&evaluation, scope, err) < 0)
        return -1;
    json_auto_t *found =
        mb_jinja_call(scope, "find_lookup", json_pack("[o]", mb_json_string(name)), err);
    return found ? 0 : -1;
}

json_t *mb_lookup_in_c(const struct mb_templar *templar, const char *name, json_t *terms,
                       struct mb_error *err)
{
    const struct lookup *lookup = find_in_c(templar, name);
    json_auto_t *results = mb_allocated(json_array(), err);

    if (!lookup)
        return mb_fail_null(err, MB_ERR_UNSUPPORTED, "there is no lookup named '%s'", name);
    for (size_t i = 0; results && i < json_array_size(terms); i++) {
        json_t *term = json_array_get(terms, i);
        if (mb_marker_raise(templar, term, err) < 0 || lookup->add(results, term, err) < 0)
            return NULL;
    }
    return json_incref(results);
}

static const char *folder_for(const char *module)
{
    return !module                      ? "files"
           : strstr(module, "template") ? "templates"
           : strstr(module, "var")      ? "vars"
                                        : "files";
}

mb_waits json_t *mb_template_lookup(const struct mb_scope *scope, const char *name,
                                    const json_t *source, const char *module, struct mb_error *err)
{
    static const char *const needs_list[] = {"indexed_items", "list", NULL};
    mb_auto_evaluation struct mb_evaluation evaluation = {0};

    if (mb_evaluation_begin(&evaluation, scope, err) < 0)
        return NULL;
    json_auto_t *value = mb_evaluate(scope, source, err);
    if (!value)
        return NULL;
    if (json_is_object(value) && mb_one_of(twin_name(scope->templar, name), needs_list) &&
        mb_has_older_values(scope) && !mb_marker_is(scope->templar, value, MB_MARKER_OMIT))
        return mb_fail_null(err, MB_ERR_INPUT, "with_%s expects a list", name);

    json_auto_t *terms = json_is_array(value) ? json_incref(value) : json_pack("[O]", value);
    if (!terms)
        return mb_allocated(NULL, err);
    if (find_in_c(scope->templar, name))
        return mb_finalize(scope->templar, mb_lookup_in_c(scope->templar, name, terms, err), err);
    json_t *arguments =
        json_pack("[oOo]", mb_json_string(name), terms, mb_json_string(folder_for(module)));
    return mb_finalize(scope->templar, mb_jinja_call(scope, "loop", arguments, err), err);
}
