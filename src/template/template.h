/* Evaluating templates, as ansible-core 2.20 does unless the templar has older rules.
 *
 * A lone {{ expression }} keeps its type, and any text around it gives a string. Members and
 * elements that come to `omit` are dropped. Results are new references that may share parts with
 * their input and with the scope: json_copy() one before changing it. They are data, and must not
 * be evaluated again.
 *
 * An undefined variable is MB_ERR_UNDEFINED, and is named. Callers add the task's file and line.
 */
#ifndef MB_TEMPLATE_TEMPLATE_H
#define MB_TEMPLATE_TEMPLATE_H

#include "template/scope.h"

/* Evaluates every string in `source`, at any depth. Keys stay as they are. */
mb_waits json_t *mb_template(const struct mb_scope *scope, const json_t *source,
                             struct mb_error *err);

/* The same for what set_fact is to keep. An older Ansible kept a template that came unevaluated
 * through `hostvars`, and evaluated it when it was used; this does so now, if it can. */
mb_waits json_t *mb_template_to_keep(const struct mb_scope *scope, const json_t *source,
                                     struct mb_error *err);

/* One variable, evaluated. MB_ERR_NOT_FOUND if no layer has it. */
mb_waits json_t *mb_template_variable(const struct mb_scope *scope, const char *name,
                                      struct mb_error *err);

/* An expression with no braces around it, as in `debug: var=`. Whatever is undefined in the result
 * is replaced by text that says so. */
mb_waits json_t *mb_template_expression(const struct mb_scope *scope, const char *expression,
                                        struct mb_error *err);

/* Whether a whole result is `omit`, so that the keyword or variable counts as not given. */
bool mb_template_omitted(const struct mb_scope *scope, const json_t *result);

/* A `when`: an expression, a boolean, or a list of these that must all hold. NULL holds. Returns 1,
 * 0 or -1; a result that is not a boolean is an error. On 0, `*culprit` (if `culprit` is not NULL)
 * is the part of `condition` that was false, borrowed. */
mb_waits int mb_template_condition(const struct mb_scope *scope, const json_t *condition,
                                   const json_t **culprit, struct mb_error *err);

/* The same for assert's `that`, in which a list from a template is always a list of conditions. */
mb_waits int mb_template_assertion(const struct mb_scope *scope, const json_t *that,
                                   const json_t **culprit, struct mb_error *err);

/* Adds the rendered file to `out`. `options` is NULL or the template action's arguments, of which
 * this reads trim_blocks, lstrip_blocks, newline_sequence, output_encoding, the six *_string
 * delimiters, and `src` and `dest` (for template_path and template_destpath). */
mb_waits int mb_template_file(const struct mb_scope *scope, const char *path, const json_t *options,
                              struct mb_buf *out, struct mb_error *err);

/* The list that `with_NAME: source` loops over. `source` is not yet evaluated. `module` is the
 * task's, or NULL: it decides whether first_found looks in templates/, vars/ or files/. */
mb_waits json_t *mb_template_lookup(const struct mb_scope *scope, const char *name,
                                    const json_t *source, const char *module, struct mb_error *err);

/* Fails unless there is such a lookup. Starts a helper for one that only Ansible can find. */
mb_waits int mb_lookup_check(struct mb_templar *templar, const char *name, struct mb_error *err);
/* Answers a plugin that reads variables. ["get", path] gives [steps taken, whether the last named
 * nothing, value], and ["names", path] the keys of a lazy mapping. A value may hold markers, under
 * the key below. ["is written", name] tells whether its text may be left unmarked. */
mb_waits json_t *mb_template_serve(const struct mb_scope *scope, const json_t *request,
                                   struct mb_error *err);
const char *mb_templar_marker_key(const struct mb_templar *templar);

/* The rest evaluate nothing and start no helper. */

/* What set_fact stores for `value`: a new reference. */
json_t *mb_template_fact(const struct mb_scope *scope, json_t *value);

/* Whether any string in `source` holds a template. */
bool mb_has_template(const json_t *source);

/* Whether an expression is only a variable path, or a template only text and such paths. These can
 * do nothing but read variables. */
bool mb_is_plain_path(const char *expression);
bool mb_is_plain_template(const char *text);

/* False for NULL. */
bool mb_is_variable_name(const char *text);

#endif
