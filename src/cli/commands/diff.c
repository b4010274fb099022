/* modball diff: an exploded payload's edits, as a patch against the sources. */
#include "base/file.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/library.h"
#include "cli/report/hunks.h"
#include "cli/terminal/output.h"
#include "module/py_module.h"
#include "payload/contents.h"
#include "payload/packer.h"

#include <unistd.h>

#define WORD_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

struct comparison {
    const struct mb_log *log;
    const struct cli_library *library;
    const struct mb_module *module;
    const struct mb_bundle *original; /* the module, as it would be packed now */
    char *here;                       /* the working directory */
};

/* The name may be a host's word, so it must not be one that the finder would take for a path. */
static const struct mb_module *find_by_name(const struct cli_library *library, const char *name,
                                            struct mb_error *err)
{
    if (name[strspn(name, WORD_LETTERS ".")] || (strchr(name, '.') && mb_is_file(name)))
        return mb_fail_null(err, MB_ERR_INPUT, "'%s' in " MB_MANIFEST " is not a module's name",
                            name);

    const struct mb_module *module =
        mb_find_module(library->finder, name, &library->dirs, NULL, err);
    if (!module)
        mb_fail_within(err, "cannot find its source (run this where the task ran, or give -M)");
    return module;
}

/* `before` is NULL for a new file. Paths are from the working directory, or else from the root. */
static void print_patch(const struct comparison *with, const char *path,
                        const struct mb_buf *before, const struct mb_buf *after)
{
    const char *within = mb_after(path, with->here);
    const char *shown = within && *within == '/' ? within + 1 : path + 1;
    const char *end = strchr(shown, ' ') ? "\t" : ""; /* so that patch takes the whole name */
    size_t effort = CLI_DIFF_EFFORT;

    if (before && before->len == after->len &&
        memcmp(mb_buf_str(before), mb_buf_str(after), after->len) == 0)
        return;
    if (with->module->style == MB_STYLE_BINARY) {
        mb_log(with->log, MB_LOG_WARNING, NULL, "%s differs, but is a binary", path);
        return;
    }
    cli_print(CLI_RED, "--- %s%s%s\n", before ? "a/" : "/dev/null", before ? shown : "", end);
    cli_print(CLI_GREEN, "+++ b/%s%s\n", shown, end);
    cli_print_hunks(before ? before : &(struct mb_buf){0}, after, &effort);
}

/* ansible/module_utils/a/__init__.py is ansible.module_utils.a. NULL unless it names a helper. */
static char *helper_name(const char *member)
{
    size_t len =
        strlen(member) - strlen(mb_ends_with(member, "/__init__.py") ? "/__init__.py" : ".py");
    mb_auto_free char *name = strspn(member, WORD_LETTERS "/") >= len ? strndup(member, len) : NULL;

    for (char *slash = name; slash && (slash = strchr(slash, '/'));)
        *slash = '.';
    return name && mb_utils_suffix(name) ? mb_take(&name) : NULL;
}

/* Where a new helper belongs, if that is in the module's own collection or project; or NULL. */
static char *place_for(const struct comparison *with, const char *member)
{
    const char *path = with->module->path;
    const char *own = mb_json_get_string(with->original->manifest, "file");
    const char *plugins = strstr(own, "/plugins/modules/"), *library = strstr(path, "/library/");

    if (plugins && mb_ends_with(path, plugins) &&
        strncmp(member, own, (size_t)(plugins - own) + 1) == 0)
        return mb_format("%.*s%s", (int)(strlen(path) - strlen(plugins)), path,
                         member + (plugins - own));
    if (!plugins && library && mb_after(member, "ansible/"))
        return mb_format("%.*s%s", (int)(library - path), path, strchr(member, '/'));
    return NULL;
}

/* For a file that the module, as it is installed, does not import. */
static int compare_added(const struct comparison *with, const struct mb_code_file *file,
                         struct mb_error *err)
{
    mb_auto_free char *name = helper_name(file->name);
    const struct mb_py_module *helper =
        name ? mb_py_module_find(with->library->finder, with->module->paths, name, NULL, err)
             : NULL;

    if (name && !helper)
        return -1;
    if (helper && helper->source) {
        if (helper->source->path)
            print_patch(with, helper->source->path, &helper->source->text, &file->text);
        return 0;
    }
    if (!file->text.len)
        return 0; /* a package that was made up */

    mb_auto_free char *path = name ? place_for(with, file->name) : NULL;
    if (path)
        print_patch(with, path, NULL, &file->text);
    else
        mb_log(with->log, MB_LOG_WARNING, NULL, "%s is left out: it has no place among the sources",
               file->name);
    return 0;
}

static int compare_helper(const struct comparison *with, const struct mb_code_file *file,
                          struct mb_error *err)
{
    for (size_t i = 0; i < with->original->file_count; i++) {
        const struct mb_bundle_file *packed = &with->original->files[i];
        if (!mb_streq(packed->name, file->name))
            continue;
        if (packed->path)
            print_patch(with, packed->path,
                        &(const struct mb_buf){.data = (char *)packed->text, .len = packed->len},
                        &file->text);
        return 0;
    }
    return compare_added(with, file, err);
}

static int compare(struct comparison *with, const struct mb_contents *contents,
                   struct mb_error *err)
{
    const char *then = mb_json_get_string(contents->manifest, "ansible_version");
    const char *now = mb_json_get_string(with->original->manifest, "ansible_version");

    if ((contents->style == MB_STYLE_PYTHON) != (with->module->style == MB_STYLE_PYTHON))
        return mb_fail(err, MB_ERR_INPUT, "%s is another kind of module", with->module->path);
    if (contents->style == MB_STYLE_PYTHON && then && !mb_streq(then, now))
        mb_log(with->log, MB_LOG_WARNING, NULL,
               "this was packed with ansible-core %s, so the patch also holds how %s differs; "
               "--ansible-root names another",
               then, now);
    cli_print_verbatim(!isatty(STDOUT_FILENO));
    for (size_t i = 0; i + 1 < contents->count; i++)
        if (compare_helper(with, &contents->files[i], err) < 0)
            return -1;
    print_patch(with, with->module->path, &with->module->source->text,
                &contents->files[contents->count - 1].text);
    return 0;
}

static int diff_folder(const struct cli_args *args, const struct mb_contents *contents,
                       struct mb_error *err)
{
    cli_auto_library struct cli_library library = {0};
    mb_auto_free char *here = realpath(".", NULL);
    struct comparison with = {&args->log, &library, .here = here};

    if (!here)
        return mb_fail_errno(err, "cannot find the working directory");
    if (contents->style == MB_STYLE_NATIVE)
        return mb_fail(err, MB_ERR_INPUT,
                       "the module is built into the stub, so it has no source here");
    if (cli_library_open(&library, args, err) < 0 ||
        !(with.module =
              find_by_name(&library, mb_json_get_string(contents->manifest, "name"), err)))
        return -1;

    struct mb_packer *packer = mb_packer_new(library.finder, err);
    int status = packer && (with.original = mb_pack_module(packer, with.module, false, err))
                     ? compare(&with, contents, err)
                     : -1;
    mb_packer_free(packer);
    cli_print_verbatim(false);
    return status;
}

static int diff_main(const struct cli_args *args)
{
    const char *dir = args->operands.items[0];
    struct mb_error err;
    mb_auto_contents struct mb_contents *contents = mb_contents_read(dir, &err);

    if (!contents)
        return cli_error(&err);
    return diff_folder(args, contents, &err) < 0 ? cli_fail("%s: %s", dir, err.message)
                                                 : CLI_EXIT_OK;
}

const struct cli_command cli_diff_command = {
    .name = "diff",
    .bit = CLI_DIFF,
    .synopsis = "DIR",
    .summary = "print the edits to an exploded payload as a patch against its sources",
    .example = "modball diff debug_dir",
    .min_operands = 1,
    .max_operands = 1,
    .main = diff_main,
};
