/* What an Ansible's own files say of it. */
#include "module/installation.h"

#include "base/file.h"
#include "base/limits.h"
#include "module/locate.h"

/* Reads one of Ansible's files into `text`, behind a newline so that one precedes every line. */
static int read_source(const struct mb_installation *ansible, const char *file, struct mb_buf *text,
                       struct mb_error *err)
{
    mb_auto_free char *path = mb_path_join(ansible->root, file);

    mb_buf_add_char(text, '\n');
    return path ? mb_read_file(path, MB_MAX_TEXT_FILE, text, err) : mb_fail_memory(err);
}

static const char *find_after(const struct mb_buf *text, const char *label)
{
    const char *found = strstr(mb_buf_str(text), label);

    return found ? found + strlen(label) : NULL;
}

/* Reads the file, and returns what follows `label`, which starts with a newline. */
static const char *read_after(const struct mb_installation *ansible, const char *file,
                              const char *label, struct mb_buf *text, struct mb_error *err)
{
    if (read_source(ansible, file, text, err) < 0)
        return NULL;

    const char *rest = find_after(text, label);
    if (!rest)
        mb_fail(err, MB_ERR_INPUT, "%s/%s has no line that starts \"%s\"", ansible->root, file,
                label + 1);
    return rest;
}

static int read_version(struct mb_installation *ansible, struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};
    const char *at = read_after(ansible, MB_RELEASE_FILE, "\n__version__ = ", &text, err);

    if (!at)
        return -1;
    at += strspn(at, "'\"");
    ansible->version = strndup(at, strspn(at, "0123456789.+-abcdefghijklmnopqrstuvwxyz"));
    return ansible->version ? 0 : mb_fail_memory(err);
}

static int read_python_min(struct mb_installation *ansible, struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};

    if (read_source(ansible, "ansible/module_utils/basic.py", &text, err) < 0)
        return -1;

    const char *minor = find_after(&text, "\n_PY_MIN = (3, ");
    /* The releases that state it in another way all run on 2.7. */
    ansible->python_min =
        minor ? mb_format("3.%.*s", (int)strspn(minor, "0123456789"), minor) : strdup("2.7");
    return ansible->python_min ? 0 : mb_fail_memory(err);
}

/* The keys of the mapping PASS_VARS, which has one on each line. */
static int read_internal_args(struct mb_installation *ansible, struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};
    const char *at =
        read_after(ansible, "ansible/module_utils/common/parameters.py", "\nPASS_VARS", &text, err);

    if (!at)
        return -1;
    while ((at = strchr(at, '\n')) && *++at != '}') {
        at += strspn(at, " ");
        if (*at == '\'' || *at == '"')
            mb_strv_add_len(&ansible->internal_args, at + 1, strcspn(at + 1, "'\""));
    }
    return mb_strv_check(&ansible->internal_args, err);
}

static int describe(struct mb_installation *ansible, const char *root, struct mb_error *err)
{
    if (mb_locate_ansible(ansible, root, err) < 0)
        return -1;
    if (read_version(ansible, err) == 0 && read_python_min(ansible, err) == 0 &&
        read_internal_args(ansible, err) == 0)
        return mb_strv_check(&ansible->site_dirs, err);
    return mb_fail(err, MB_ERR_INPUT, "the Ansible in %s is damaged or too old: %s", ansible->root,
                   err->message);
}

struct mb_installation *mb_installation_find(const char *root, struct mb_error *err)
{
    struct mb_installation *ansible = calloc(1, sizeof *ansible);

    if (!ansible)
        mb_fail_memory(err);
    else if (describe(ansible, root, err) < 0)
        mb_installation_free(mb_take(&ansible));
    return ansible;
}

void mb_installation_free(struct mb_installation *installation)
{
    if (!installation)
        return;
    free(installation->root);
    free(installation->version);
    free(installation->python_min);
    free(installation->python);
    mb_strv_free(&installation->site_dirs);
    mb_strv_free(&installation->internal_args);
    free(installation);
}
