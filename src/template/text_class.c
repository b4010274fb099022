/* The classes that text had before ansible-core 2.19, which playbooks see through `type_debug`.
 *
 * Text carries no mark of where it came from, so an evaluation notes that of each text that it
 * hands to the helper.
 */
#include "template/internal.h"

#include "data/yaml.h"

mb_waits json_t *mb_walk_noting_text(const struct mb_scope *scope, struct mb_walk *walk,
                                     struct mb_error *err)
{
    struct mb_evaluation *evaluation = mb_evaluation_of(scope);
    bool outer = evaluation->read_data;

    evaluation->read_data = false;
    json_t *value = mb_walk(scope, walk, err);
    if (mb_json_is_string(value) && mb_has_older_values(scope)) {
        if (!evaluation->texts_read)
            evaluation->texts_read = json_array();
        /* If memory runs out, it is only a plain `str`. */
        json_array_append_new(evaluation->texts_read,
                              json_pack("[Obb]", value, walk->verbatim, evaluation->read_data));
    }
    evaluation->read_data |= outer;
    return value;
}

/* Whether this very text stands in a playbook, or is a variable of a file that was included. */
static bool was_written(const struct mb_scope *scope, const json_t *text)
{
    const char *name;
    json_t *value;

    for (const struct mb_scope *at = scope; at; at = at->parent)
        for (size_t i = 0; i < at->count; i++)
            json_object_foreach(at->layers[i].is_source ? at->layers[i].value : NULL, name, value)
                if (value == text)
                    return true;
    return mb_origin_of_part(scope->templar->origins, text).line > 0;
}

static const char *class_of(const struct mb_scope *scope, const json_t *note)
{
    const json_t *text = json_array_get(note, 0);
    bool is_unsafe = json_is_true(json_array_get(note, 2));

    if (mb_is_kept_text(scope->templar, text))
        return is_unsafe ? "NativeJinjaUnsafeText" : "NativeJinjaText";
    if (json_is_true(json_array_get(note, 1)) || was_written(scope, text))
        return "AnsibleUnicode";
    return is_unsafe ? "AnsibleUnsafeText" : "str";
}

json_t *mb_serve_text_class(const struct mb_scope *scope, const json_t *request,
                            struct mb_error *err)
{
    const json_t *notes = mb_evaluation_of(scope)->texts_read;

    for (size_t i = json_array_size(notes); i > 0; i--) {
        const json_t *note = json_array_get(notes, i - 1);

        if (json_equal(json_array_get(note, 0), json_array_get(request, 1)))
            return mb_allocated(mb_json_string(class_of(scope, note)), err);
    }
    return json_null();
}

bool mb_is_written_variable(const struct mb_scope *scope, const char *name)
{
    const struct mb_scope_layer *layer = mb_scope_find(scope, name);

    return layer && layer->is_source && !layer->name && mb_has_older_values(scope) &&
           !scope->templar->options.merges_hashes && scope->templar->origins &&
           mb_origin_of_member(scope->templar->origins, layer->value, name).line > 0 &&
           !mb_has_template(json_object_get(layer->value, name));
}
