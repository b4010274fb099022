/* What the parts of src/template share.
 *
 * While a value is being evaluated it may hold "markers": one-member mappings under a random key,
 * which no host can therefore forge. They stand for `omit`, for a mapping that is read a member at
 * a time, or for a part whose evaluation failed. A failed part is an error only if it is used.
 */
#ifndef MB_TEMPLATE_INTERNAL_H
#define MB_TEMPLATE_INTERNAL_H

#include "base/file.h"
#include "base/list.h"
#include "data/vault.h"
#include "template/forecast.h"
#include "template/template.h"

#define MB_LARGE_SLOTS 32
#define MB_TRAIL_SLOTS 32 /* as in mb_caching_channel.py */

/* See large.c. */
struct mb_large {
    json_t *value;
    size_t size, serial;
    bool is_inert;   /* there is nothing in it to evaluate */
    json_t *strings; /* its elements as a set, once that is wanted */
};

struct mb_large_values {
    struct mb_large slots[MB_LARGE_SLOTS];
    size_t noted;
};

/* What one template reads of hostvars. See ahead.c. */
struct mb_trail {
    json_t *paths;
    json_t *replies; /* for each, the one that the helper has; or null */
};

/* One Jinja helper. */
struct mb_jinja {
    struct mb_helper helper;
    struct mb_list node;         /* among the idle ones */
    size_t plugins_sent;         /* folders and names */
    size_t kept[MB_LARGE_SLOTS]; /* the serials of the large values that it has */
    struct mb_trail trails[MB_TRAIL_SLOTS];
    double acquired_ms;
    bool loading; /* it is importing plugins */
};

/* See pool.c. */
struct mb_pool {
    struct mb_list idle, waiters;
    struct mb_wait_queue idled; /* woken when a helper is left idle */
    size_t count, loading;
    double moved_ms; /* when the queue last did */
    bool growing;
};

/* A template that is being evaluated. */
struct mb_active {
    struct mb_active *outer;
    const json_t *source;
    const char *owner;
    unsigned depth;
    json_t *kept_text; /* the last that it met; see rules.c */
};

/* See memo.c. */
struct mb_memo {
    json_t *outcomes;
    size_t templates; /* evaluated so far */
    unsigned depth;   /* of the variables being evaluated */
};

/* The most that any of some results of the helper came to. See jinja.c. */
struct mb_growth {
    size_t size; /* as JSON */
    unsigned steps;
};

/* One call from outside, with all that it leads to. It belongs to the calling coroutine. */
struct mb_evaluation {
    void **local;   /* where the coroutine keeps it */
    double timeout; /* in seconds, for each turn with a helper; 0 for none */
    struct mb_active *active;
    bool read_data;      /* text that the user may not have written */
    json_t *texts_read;  /* see text_class.c; may be NULL */
    json_t *unevaluated; /* the templates that it gave as written, by their text; may be NULL */
    struct mb_memo memo;
    unsigned loops;          /* met since the outermost template began */
    unsigned calls;          /* to the helper, not yet answered */
    struct mb_jinja *jinja;  /* held while there are any */
    struct mb_growth growth; /* of the calls made for the call in hand */
    enum {
        MB_NOT_AHEAD,
        MB_AHEAD,
        MB_AHEAD_REFUSED
    } ahead;
};

/* See forecast.c. */
struct mb_preparation {
    const struct mb_forecast *forecast; /* NULL once it is to stop */
    struct mb_coroutine_group group;
    struct mb_evaluation *evaluation; /* its coroutine's */
};

struct mb_templar {
    struct mb_templar_options options;
    struct mb_vault no_secrets; /* stands in for a NULL options.vault */
    struct mb_strv plugin_dirs;
    struct mb_strv own_lookups; /* the names of the user's plugins */
    json_t *warned;             /* a set of the warnings given */
    struct mb_pool pool;
    struct mb_preparation preparation;
    struct mb_large_values large;
    const struct mb_origins *origins;
    unsigned installed_minor; /* 0 until it is needed */
    json_t *kept_texts;       /* by address; see rules.c */
    size_t texts_in_use;      /* when they were last counted */
    char marker_key[MB_TOKEN_SIZE];
    size_t children; /* scopes made by mb_scope_child() */
};

struct mb_scope_layer {
    const char *name; /* NULL if `value` or `view` is a mapping of variables */
    json_t *value;
    bool is_source;
    json_t *(*compute)(void *context, struct mb_error *err);
    const struct mb_scope_map *map;
    const struct mb_scope_view *view;
    void *context;
};

struct mb_scope {
    struct mb_templar *templar;
    const struct mb_scope *parent;
    struct mb_scope_layer *layers;
    size_t count, room;
    const struct mb_strv *search_path;
    const struct mb_scope_map *map; /* that it was opened from, or NULL */
    const char *owner;              /* its name there */
    size_t serial;                  /* 0 unless it is a child */
    struct mb_origin origin;
    double timeout;
    bool failed;
};

/* scope.c */

int mb_scope_check(const struct mb_scope *scope, struct mb_error *err);
const struct mb_scope_layer *mb_scope_find(const struct mb_scope *scope, const char *name);

bool mb_layer_has(const struct mb_scope_layer *layer, const char *name);

/* A new reference to a variable that the layer has, not yet evaluated. Not for a map. */
json_t *mb_layer_read(const struct mb_scope_layer *layer, const char *name, struct mb_error *err);

const struct mb_strv *mb_scope_search_path(const struct mb_scope *scope);
json_t *mb_scope_names(const struct mb_scope *scope);

/* templar.c */

/* Gives each warning once in a run. Takes NULL. */
void mb_templar_warn(struct mb_templar *templar, const char *warning);

#define mb_auto_evaluation __attribute__((cleanup(mb_evaluation_end)))

/* Each way in begins one, from `{0}`. It is left unused if the coroutine already has one. */
int mb_evaluation_begin(struct mb_evaluation *evaluation, const struct mb_scope *scope,
                        struct mb_error *err);
void mb_evaluation_end(struct mb_evaluation *evaluation);
struct mb_evaluation *mb_evaluation_of(const struct mb_scope *scope);

/* Fails once the run has been cancelled. */
int mb_evaluation_check(const struct mb_scope *scope, struct mb_error *err);

/* marker.c */

#define MB_MARKER_OMIT "omit"
#define MB_MARKER_LAZY "lazy"

json_t *mb_marker(const struct mb_templar *templar, const char *kind);
json_t *mb_marker_from_error(const struct mb_templar *templar, const struct mb_error *cause);

/* An undefined part that stands for its own `source` if it is only passed on. */
json_t *mb_marker_as_written(const struct mb_templar *templar, const struct mb_error *cause,
                             const json_t *source);
json_t *mb_marker_source(const struct mb_templar *templar, const json_t *value); /* borrowed */

bool mb_marker_is(const struct mb_templar *templar, const json_t *value, const char *kind);

/* Fails as the part did, if `value` marks a failed part. */
int mb_marker_raise(const struct mb_templar *templar, const json_t *value, struct mb_error *err);

/* evaluate.c */

bool mb_is_template(const json_t *value);

/* Like mb_template(), but leaves markers in the result. */
mb_waits json_t *mb_evaluate(const struct mb_scope *scope, const json_t *source,
                             struct mb_error *err);

/* Fails, naming the limit on the text of one result. */
int mb_fail_too_long(struct mb_error *err);

/* Sets *result to what takes the place of `part`, or to NULL to drop it. */
typedef int mb_change_fn(const void *context, const json_t *part, json_t **result,
                         struct mb_error *err);

/* Applies `change` to each part of a mapping or list, which is copied only if a part changes. */
json_t *mb_change_parts(const json_t *container, mb_change_fn *change, const void *context,
                        struct mb_error *err);

/* finalize.c */

/* Takes over `value`, which may be NULL. Drops what is omitted, and fails if any part did. */
json_t *mb_finalize(const struct mb_templar *templar, json_t *value, struct mb_error *err);

/* The same, but what is undefined, `value` included, becomes text as `debug` shows it. */
json_t *mb_finalize_for_debug(const struct mb_templar *templar, json_t *value,
                              struct mb_error *err);

/* template.c */

/* `job` is "expression" or "condition", which differ in how Jinja reads string constants.
 * The result is not yet finalized. */
mb_waits json_t *mb_evaluate_expression(const struct mb_scope *scope, const char *job,
                                        const char *text, struct mb_error *err);

/* rules.c */

bool mb_has_older_values(const struct mb_scope *scope);

/* Takes over `result`, which is the active template's and may be NULL. */
mb_waits json_t *mb_apply_rules(const struct mb_scope *scope, json_t *result, struct mb_error *err);

bool mb_is_kept_text(const struct mb_templar *templar, const json_t *value);
void mb_note_kept_text(const struct mb_scope *scope, json_t *text);

/* Whether an older Ansible's templates or set_fact would make something else of this text. */
mb_waits bool mb_would_be_converted(const struct mb_scope *scope, const json_t *value);

/* Through hostvars, an older Ansible gave a template that uses something undefined as it was
 * written. Takes over `result`, which is what `source` came to, and may be NULL. */
json_t *mb_restore_undefined(const struct mb_scope *scope, const json_t *source, json_t *result,
                             struct mb_error *err);

/* large.c */

/* Both give NULL for a small value. An entry lasts until the next is noted. */
struct mb_large *mb_large_find(struct mb_large_values *values, const json_t *value);
struct mb_large *mb_large_note(struct mb_large_values *values, const json_t *value);
void mb_large_values_free(struct mb_large_values *values);

/* 1 or 0; or -1 if the list holds other things, of which only Python knows what equals what. */
int mb_list_has_string(struct mb_large_values *values, const json_t *list, const json_t *string);

/* memo.c */

/* mb_evaluate() for a variable, or a part of one. A failure may come back as a marker. */
mb_waits json_t *mb_evaluate_variable(const struct mb_scope *scope, const json_t *source,
                                      struct mb_error *err);

/* walk.c */

/* A walk along a path: a variable's name, then keys and indexes. It evaluates only what lies on the
 * way and at the end, and stops early at a step that it cannot be sure of. */
struct mb_walk {
    const json_t *path;
    bool list_names;    /* at a lazy mapping, give its keys in place of a marker */
    bool marks_failure; /* it may end at a failed part, and give its marker */
    size_t taken;       /* out: how many steps led to the result */
    bool missing;       /* out: it failed because the last step taken named nothing */
    bool verbatim;      /* out: the result is as the user wrote it */
    bool in_map;        /* it has entered a map of scopes */
    bool in_vars;       /* it has entered an older Ansible's `vars`, which evaluated nothing */
};

mb_waits json_t *mb_walk(const struct mb_scope *scope, struct mb_walk *walk, struct mb_error *err);

/* text_class.c */

/* mb_walk(), for the helper. */
mb_waits json_t *mb_walk_noting_text(const struct mb_scope *scope, struct mb_walk *walk,
                                     struct mb_error *err);

/* ["text class", text] gives the name of its class, or null if no variable gave that text. */
json_t *mb_serve_text_class(const struct mb_scope *scope, const json_t *request,
                            struct mb_error *err);

/* Whether an older Ansible would not have marked any text in the variable as unsafe, since the user
 * wrote it all in a playbook, with no template. */
bool mb_is_written_variable(const struct mb_scope *scope, const char *name);

/* plain.c */

enum mb_plain_form {
    MB_PLAIN_EXPRESSION, /* with no braces: a path, or a test for a string in a list */
    MB_PLAIN_VALUE,      /* text and {{ paths }}; a lone path keeps its type */
};

struct mb_plain {
    json_t *value; /* a new reference */
    bool verbatim; /* as in mb_walk */
};

/* Evaluates text that needs no Jinja. Returns 1 with a result, 0 if it is for Jinja, or -1. */
mb_waits int mb_plain_evaluate(const struct mb_scope *scope, const char *text, size_t len,
                               enum mb_plain_form form, struct mb_plain *result,
                               struct mb_error *err);

/* Whether an expression may need no Jinja, which can depend on its values. */
bool mb_is_plain_condition(const char *text);

/* jinja.c */

/* Has the helper do `job`. Takes over `arguments`, a list; NULL counts as a failed allocation. */
mb_waits json_t *mb_jinja_call(const struct mb_scope *scope, const char *job, json_t *arguments,
                               struct mb_error *err);

/* These two are for the helper that the evaluation holds. The second starts its timeout afresh. */
struct mb_channel *mb_jinja_channel(const struct mb_scope *scope);
void mb_jinja_start_clock(const struct mb_scope *scope, double extra_seconds);

/* services.c */

mb_waits json_t *mb_jinja_serve(const struct mb_scope *scope, const json_t *request,
                                struct mb_error *err);

/* ahead.c */

/* ["get ahead", slot, how many paths it has, more paths] gives [index, reply or null] for each path
 * whose reply the helper lacks. */
mb_waits json_t *mb_serve_ahead(const struct mb_scope *scope, const json_t *request,
                                struct mb_error *err);
void mb_trail_free(struct mb_trail *trail);

/* What is read ahead may not be needed after all. So whatever could be noticed, or could take long,
 * calls this first; and if it fails, the path is left until it is asked for. */
int mb_refuse_if_ahead(const struct mb_scope *scope, struct mb_error *err);

/* serve.c */

/* The answer to ["get", path]. Takes over `value`; NULL stands for the failure in `err`. */
json_t *mb_walk_reply(const struct mb_scope *scope, const struct mb_walk *walk, json_t *value,
                      struct mb_error *err);

/* program.c */

mb_waits struct mb_jinja *mb_jinja_start(struct mb_templar *templar, struct mb_error *err);
void mb_jinja_free(struct mb_jinja *jinja);

/* pool.c */

void mb_pool_init(struct mb_pool *pool);
void mb_pool_free(struct mb_pool *pool);
mb_waits struct mb_jinja *mb_pool_acquire(const struct mb_scope *scope, struct mb_error *err);
void mb_pool_set_loading(struct mb_pool *pool, struct mb_jinja *jinja, bool loading);

/* Ends the helper if its channel has closed. */
void mb_pool_release(struct mb_pool *pool, struct mb_jinja *jinja);

/* file.c */

/* Like mb_template_file(), but gives a value, and ignores output_encoding. */
mb_waits json_t *mb_render_file(const struct mb_scope *scope, const char *path,
                                const json_t *options, struct mb_error *err);

/* lookup.c */

/* Runs one of the lookups that are written in C, on a list of evaluated terms. */
json_t *mb_lookup_in_c(const struct mb_templar *templar, const char *name, json_t *terms,
                       struct mb_error *err);

#endif
