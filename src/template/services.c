/* What the Jinja helper may ask of the controller while it works. See jinja.c. */
#include "template/internal.h"

/* How long importing a plugin may take, beyond the timeout. */
#define LOADING_SECONDS 30

typedef json_t *service_fn(const struct mb_scope *scope, const json_t *request,
                           struct mb_error *err);

/* From its second use, the helper keeps a large value: the reply names its slot, and leaves out a
 * value that is already there. A mapping that is not the user's own may be changed in place. */
static int refer_to_slot(const struct mb_scope *scope, const struct mb_walk *walk, json_t *reply)
{
    struct mb_large_values *values = &scope->templar->large;
    const json_t *value = json_array_get(reply, 2);
    const struct mb_large *large = mb_large_find(values, value);

    if (!json_is_array(value) && !walk->verbatim)
        return 0;
    if (!large) {
        mb_large_note(values, value);
        return 0;
    }

    size_t slot = (size_t)(large - values->slots), *kept = mb_evaluation_of(scope)->jinja->kept;
    if (json_array_append_new(reply, json_integer((json_int_t)slot)) < 0 ||
        (kept[slot] == large->serial && json_array_set_new(reply, 2, json_null()) < 0))
        return -1;
    kept[slot] = large->serial;
    return 0;
}

/* ["get", path] gives [steps taken, whether the last named nothing, value, maybe a slot]. */
static mb_waits json_t *serve_get(const struct mb_scope *scope, const json_t *request,
                                  struct mb_error *err)
{
    struct mb_walk walk = {.path = json_array_get(request, 1), .marks_failure = true};
    json_t *value = mb_walk_noting_text(scope, &walk, err);

    if (!value && !mb_channel_is_open(mb_jinja_channel(scope)))
        return NULL;
    json_auto_t *reply = mb_walk_reply(scope, &walk, value, err);
    return mb_allocated(refer_to_slot(scope, &walk, reply) < 0 ? NULL : mb_take(&reply), err);
}

/* ["forget"]: it has dropped the large values that it kept. */
static json_t *serve_forget(const struct mb_scope *scope, const json_t *request,
                            struct mb_error *err)
{
    struct mb_jinja *jinja = mb_evaluation_of(scope)->jinja;

    (void)request, (void)err;
    memset(jinja->kept, 0, sizeof jinja->kept);
    return json_null();
}

/* ["names", path] gives the keys of a lazy mapping. */
static mb_waits json_t *serve_names(const struct mb_scope *scope, const json_t *request,
                                    struct mb_error *err)
{
    struct mb_walk walk = {.path = json_array_get(request, 1), .list_names = true};

    return mb_walk(scope, &walk, err);
}

/* ["lookup", name, terms] */
static json_t *serve_lookup(const struct mb_scope *scope, const json_t *request,
                            struct mb_error *err)
{
    const char *name = json_string_value(json_array_get(request, 1));

    return mb_lookup_in_c(scope->templar, name ? name : "", json_array_get(request, 2), err);
}

/* ["render", path, options, more variables] serves the template lookup. */
static mb_waits json_t *serve_render(const struct mb_scope *scope, const json_t *request,
                                     struct mb_error *err)
{
    const char *path = json_string_value(json_array_get(request, 1));
    mb_auto_scope struct mb_scope *inner = mb_scope_child(scope);

    mb_scope_add(inner, json_array_get(request, 3), MB_LAYER_DATA);
    return mb_render_file(inner, path ? path : "", json_array_get(request, 2), err);
}

/* ["loading", whether it now is] */
static json_t *serve_loading(const struct mb_scope *scope, const json_t *request,
                             struct mb_error *err)
{
    bool loading = json_is_true(json_array_get(request, 1));

    (void)err;
    mb_pool_set_loading(&scope->templar->pool, mb_evaluation_of(scope)->jinja, loading);
    mb_jinja_start_clock(scope, loading ? LOADING_SECONDS : 0);
    return json_null();
}

/* ["vaulted", text] serves the test vault_encrypted. */
static json_t *serve_vaulted(const struct mb_scope *scope, const json_t *request,
                             struct mb_error *err)
{
    (void)err;
    return json_boolean(mb_vault_gave(scope->templar->options.vault, json_array_get(request, 1)));
}

/* ["looking up"]: what a lookup gives is data. */
static json_t *serve_looking_up(const struct mb_scope *scope, const json_t *request,
                                struct mb_error *err)
{
    (void)request, (void)err;
    mb_evaluation_of(scope)->read_data = true;
    return json_null();
}

/* ["keep", text that is not to be converted] */
static json_t *serve_keep(const struct mb_scope *scope, const json_t *request, struct mb_error *err)
{
    (void)err;
    mb_note_kept_text(scope, json_array_get(request, 1));
    return json_null();
}

/* ["warn", text] */
static json_t *serve_warn(const struct mb_scope *scope, const json_t *request, struct mb_error *err)
{
    (void)err;
    mb_templar_warn(scope->templar, json_string_value(json_array_get(request, 1)));
    return json_null();
}

/* ["decrypt", text, path] serves the file lookup. */
static json_t *serve_decrypt(const struct mb_scope *scope, const json_t *request,
                             struct mb_error *err)
{
    const char *text = json_string_value(json_array_get(request, 1));
    const char *path = json_string_value(json_array_get(request, 2));
    const struct mb_buf *plaintext =
        mb_vault_decrypt(scope->templar->options.vault, text ? text : "", path ? path : "", err);

    return plaintext ? mb_allocated(mb_json_from_buf(plaintext), err) : NULL;
}

static const struct {
    const char *job;
    service_fn *serve;
} services[] = {
    {"get", serve_get},
    {"get ahead", mb_serve_ahead},
    {"forget", serve_forget},
    {"names", serve_names},
    {"lookup", serve_lookup},
    {"render", serve_render},
    {"loading", serve_loading},
    {"decrypt", serve_decrypt},
    {"warn", serve_warn},
    {"keep", serve_keep},
    {"looking up", serve_looking_up},
    {"vaulted", serve_vaulted},
    {"text class", mb_serve_text_class},
};

mb_waits json_t *mb_jinja_serve(const struct mb_scope *scope, const json_t *request,
                                struct mb_error *err)
{
    for (size_t i = 0; i < MB_COUNT(services); i++)
        if (mb_streq(services[i].job, json_string_value(json_array_get(request, 0))))
            return services[i].serve(scope, request, err);
    return mb_fail_null(err, MB_ERR_SYSTEM, "the Jinja helper made an unknown request");
}
