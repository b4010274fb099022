#include "playbook/documents.h"

#include "base/file.h"

static json_t *remember(struct mb_documents *documents, const char *path, json_t *document,
                        struct mb_error *err)
{
    if (!document)
        return NULL;
    if (!documents->by_path)
        documents->by_path = json_object();
    if (mb_json_set(documents->by_path, path, document) < 0) {
        mb_fail_memory(err);
        return NULL;
    }
    return document;
}

json_t *mb_document(struct mb_documents *documents, const char *path, struct mb_error *err)
{
    json_t *known = json_object_get(documents->by_path, path);

    if (known)
        return known;
    return remember(documents, path,
                    mb_load_yaml(documents->loader, path, &documents->origins, err), err);
}

json_t *mb_document_from_text(struct mb_documents *documents, const char *path, const char *text,
                              size_t len, struct mb_error *err)
{
    return remember(documents, path,
                    mb_load_yaml_text(documents->loader, text, len, path, &documents->origins, err),
                    err);
}

json_t *mb_document_of_variables(struct mb_documents *documents, const char *path,
                                 struct mb_error *err)
{
    json_t *document = mb_document(documents, path, err);

    if (!document || json_is_object(document) || json_is_null(document))
        return document;
    mb_fail(err, MB_ERR_INPUT, "%s:1: a file of variables must hold a mapping, not %s", path,
            mb_json_kind(document));
    return NULL;
}

bool mb_try_file(char **found, const char *dir, const char *subdir, const char *name)
{
    if (*found)
        return true;

    mb_auto_free char *expanded = mb_expand_home(name);
    mb_auto_free char *folder = subdir ? mb_path_join(dir, subdir) : strdup(dir);
    mb_auto_free char *path = expanded && folder ? mb_path_join(folder, expanded) : NULL;
    if (!path)
        return false;
    if (mb_is_file(path))
        *found = mb_take(&path);
    return true;
}

void mb_documents_free(struct mb_documents *documents)
{
    json_decref(documents->by_path);
    documents->by_path = NULL;
    mb_origins_free(&documents->origins);
}
