/* The YAML files of a run. Each is read once, and lasts as long as the run. */
#ifndef MB_PLAYBOOK_DOCUMENTS_H
#define MB_PLAYBOOK_DOCUMENTS_H

#include "data/loader.h"

/* With only `loader` set, it is valid and empty. */
struct mb_documents {
    struct mb_data_loader *loader; /* borrowed */
    struct mb_origins origins;
    json_t *by_path;
};

/* These return a borrowed value. */
json_t *mb_document(struct mb_documents *documents, const char *path, struct mb_error *err);

/* Takes `text` as the contents of `path`. */
json_t *mb_document_from_text(struct mb_documents *documents, const char *path, const char *text,
                              size_t len, struct mb_error *err);

/* A file of variables: a mapping, or JSON null if it is empty. */
json_t *mb_document_of_variables(struct mb_documents *documents, const char *path,
                                 struct mb_error *err);

/* Sets `*found` to DIR/SUBDIR/NAME, for the caller to free, unless it is set already or there is
 * no such file. `subdir` may be NULL. False when out of memory. */
bool mb_try_file(char **found, const char *dir, const char *subdir, const char *name);

void mb_documents_free(struct mb_documents *documents);

#endif
