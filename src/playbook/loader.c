#include "playbook/loader.h"

#include "base/limits.h"
#include "playbook/older_forms.h"
#include "playbook/support.h"
#include "template/template.h"

bool mb_loader_allocated(struct mb_loader *loader, bool succeeded)
{
    if (!succeeded)
        loader->out_of_memory = loader->exhausted = true;
    return succeeded;
}

int mb_loader_finish(struct mb_loader *loader, struct mb_strv *refusals, struct mb_error *err)
{
    json_auto_t *found = mb_take(&loader->refusals);

    for (void *at = json_object_iter(found); at; at = json_object_iter_next(found, at))
        mb_strv_add(refusals, json_object_iter_key(at));
    return loader->out_of_memory ? mb_fail_memory(err) : mb_strv_check(refusals, err);
}

struct mb_origin mb_loader_origin(const struct mb_loader *loader, const struct mb_node *node,
                                  const char *key)
{
    struct mb_origin origin =
        mb_origin_of_member(&loader->project->documents.origins, node->source, key);

    return origin.line ? origin : node->origin;
}

struct mb_node *mb_loader_add(struct mb_loader *loader, struct mb_node *parent,
                              struct mb_nodes *list, enum mb_node_kind kind, unsigned place,
                              json_t *source, struct mb_origin origin)
{
    if (loader->exhausted)
        return NULL;
    if (++loader->nodes > MB_MAX_PLAYBOOK_TASKS) {
        loader->exhausted = true;
        mb_refuse(loader, origin, "with its imports, the playbook has more than %d tasks",
                  MB_MAX_PLAYBOOK_TASKS);
        return NULL;
    }

    struct mb_node *node = mb_node_add(parent, list, kind, place, source, origin);
    mb_loader_allocated(loader, node);
    return node;
}

bool mb_loader_descend(struct mb_loader *loader, const struct mb_node *node)
{
    if (loader->depth >= MB_MAX_INCLUDE_DEPTH) {
        loader->exhausted = true;
        mb_refuse(loader, node->origin,
                  "imports and roles are nested more than %d deep; does one lead back to itself?",
                  MB_MAX_INCLUDE_DEPTH);
    } else if (node->kind == MB_NODE_ROLE && ++loader->roles > MB_MAX_PLAYBOOK_ROLES) {
        loader->exhausted = true;
        mb_refuse(loader, node->origin, "the playbook uses roles more than %d times",
                  MB_MAX_PLAYBOOK_ROLES);
    } else if (node->kind != MB_NODE_ROLE && ++loader->imports > MB_MAX_PLAYBOOK_IMPORTS) {
        loader->exhausted = true;
        mb_refuse(loader, node->origin, "the playbook imports files more than %d times",
                  MB_MAX_PLAYBOOK_IMPORTS);
    }
    loader->depth += !loader->exhausted;
    return !loader->exhausted;
}

/* The errors of a file name it already. */
static void refuse_file(struct mb_loader *loader, const struct mb_error *err)
{
    if (err->code == MB_ERR_VAULT)
        mb_note_missing(loader);
    if (mb_loader_allocated(loader, err->code != MB_ERR_MEMORY))
        mb_refuse_text(loader, err->message);
}

json_t *mb_loader_list(struct mb_loader *loader, const char *path, const char *of_what)
{
    struct mb_error err;
    json_t *document = mb_document(&loader->project->documents, path, &err);

    if (!document)
        refuse_file(loader, &err);
    else if (json_is_array(document) || json_is_null(document))
        return document;
    else
        mb_refuse(loader, (struct mb_origin){path, 1},
                  "expected a list of %s, each starting with '- ', but found %s", of_what,
                  mb_json_kind(document));
    loader->only_hosts_fail |= document || err.code != MB_ERR_INPUT;
    return NULL;
}

json_t *mb_loader_variables(struct mb_loader *loader, const char *path)
{
    struct mb_error err;
    json_t *document = mb_document_of_variables(&loader->project->documents, path, &err);

    if (!document)
        refuse_file(loader, &err);
    return json_is_object(document) ? document : NULL;
}

mb_waits char *mb_loader_name(struct mb_loader *loader, const struct mb_node *node, json_t *written,
                              const char *what)
{
    struct mb_error err;
    json_auto_t *name = NULL;

    if (written && !(name = loader->evaluate(loader->vars, node, written, &err))) {
        if (err.code == MB_ERR_UNDEFINED)
            mb_fail(&err, err.code, "%s (the name of %s cannot use facts or inventory variables)",
                    err.message, what);
        mb_refuse_error(loader, node->origin, &err);
        return NULL;
    }
    if (!mb_json_is_string(name) || !*json_string_value(name)) {
        mb_refuse(loader, node->origin, "expected the name of %s", what);
        return NULL;
    }

    char *text = strdup(json_string_value(name));
    mb_loader_allocated(loader, text);
    return text;
}

static void refuse_unknown(struct mb_loader *loader, struct mb_origin origin,
                           const struct mb_suggestion *suggestion, const char *complaint)
{
    if (!mb_loader_allocated(loader, complaint))
        return;
    if (*suggestion->best)
        mb_refuse(loader, origin, "%s; did you mean '%s'?", complaint, suggestion->best);
    else
        mb_refuse(loader, origin, "%s", complaint);
}

void mb_check_options(struct mb_loader *loader, const struct mb_node *node, json_t *mapping,
                      const char *what, const char *const *known)
{
    for (void *at = json_object_iter(mapping); at; at = json_object_iter_next(mapping, at)) {
        struct mb_suggestion suggestion = {.typed = json_object_iter_key(at)};

        if (mb_one_of(suggestion.typed, known))
            continue;
        for (size_t i = 0; known[i]; i++)
            mb_suggest(&suggestion, known[i]);

        struct mb_origin origin =
            mb_origin_of_member(&loader->project->documents.origins, mapping, suggestion.typed);
        mb_auto_free char *complaint =
            mb_format("Invalid options for %s: %s", what, mb_json_key_text(suggestion.typed));
        refuse_unknown(loader, origin.line ? origin : node->origin, &suggestion, complaint);
    }
}

static void check_module_defaults(struct mb_loader *loader, const struct mb_node *node)
{
    json_t *written = mb_node_own(node, MB_KW_MODULE_DEFAULTS);
    struct mb_origin origin = mb_loader_origin(loader, node, "module_defaults");

    for (size_t i = 0; i < mb_listed_count(written); i++) {
        json_t *defaults = mb_listed_get(written, i);

        if (mb_json_is_string(defaults))
            mb_refuse(loader, origin, "'module_defaults' must name its modules, not be a template");
    }
}

void mb_check_keywords(struct mb_loader *loader, const struct mb_node *node, const char *what,
                       bool (*is_other)(const struct mb_node *node, const char *key))
{
    struct mb_error err;
    const char *key;
    json_t *value;

    mb_modernize_keywords(loader, node);
    json_object_foreach(node->source, key, value) {
        enum mb_keyword keyword = mb_keyword_find(key);
        struct mb_suggestion suggestion = {.typed = key};

        if (mb_keyword_allowed(keyword, node->place)) {
            if (mb_keyword_check(keyword, value, &err) == 0 &&
                mb_check_support(&loader->project->options, keyword, value, &err) == 0)
                continue;
            if (err.code == MB_ERR_UNSUPPORTED)
                mb_defer_fault(loader, node, mb_loader_origin(loader, node, key), &err);
            else
                mb_refuse_error(loader, mb_loader_origin(loader, node, key), &err);
        } else if (!is_other || !is_other(node, key)) {
            mb_auto_free char *complaint =
                mb_format("'%s' is not a keyword of %s", mb_json_key_text(key), what);

            if (keyword == MB_KW_COUNT)
                mb_keyword_suggest(&suggestion, node->place);
            refuse_unknown(loader, mb_loader_origin(loader, node, key), &suggestion, complaint);
        }
    }
    check_module_defaults(loader, node);
}
