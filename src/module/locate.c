#include "module/locate.h"

#include "base/file.h"
#include "base/shell.h"
#include "base/text.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#define SERIES_SIZE 16 /* room for "3.11" */

/* Adds the paths that match `pattern` under the folder `prefix`, which is taken literally. */
static void add_matches(struct mb_strv *paths, const char *prefix, const char *pattern)
{
    mb_auto_buf struct mb_buf full = {0};
    glob_t matches;

    for (; *prefix; prefix++)
        mb_buf_printf(&full, "%s%c", strchr("*?[\\", *prefix) ? "\\" : "", *prefix);
    mb_buf_printf(&full, "/%s", pattern);
    paths->failed |= full.failed;
    if (full.failed || glob(full.data, 0, NULL, &matches) != 0)
        return;
    for (size_t i = matches.gl_pathc; i-- > 0;)
        mb_strv_add(paths, matches.gl_pathv[i]);
    globfree(&matches);
}

/* Adds the folders under `prefix` where Python `series` ("3.11", or a pattern) has packages. */
static void add_site_dirs(struct mb_strv *dirs, const char *prefix, const char *series)
{
    static const char *const layouts[][2] = {
        {"lib", "site"}, {"lib64", "site"}, {"local/lib", "dist"}, {"lib", "dist"}};
    char pattern[64];

    for (size_t i = 0; i < MB_COUNT(layouts); i++) {
        snprintf(pattern, sizeof pattern, "%s/python%s/%s-packages", layouts[i][0], series,
                 layouts[i][1]);
        add_matches(dirs, prefix, pattern);
    }
    add_matches(dirs, prefix, "lib/python3/dist-packages");
}

static bool holds(const char *dir, const char *name)
{
    mb_auto_free char *path = mb_path_join(dir, name);

    return path && mb_is_file(path);
}

/* The first of `dirs` that holds Ansible, as a new absolute path. */
static char *first_root(const struct mb_strv *dirs)
{
    for (size_t i = 0; i < dirs->count; i++)
        if (holds(dirs->items[i], MB_RELEASE_FILE))
            return realpath(dirs->items[i], NULL);
    return NULL;
}

/* The version in the real name of an interpreter, or else a pattern for any. */
static void series_of(const char *python, char series[static SERIES_SIZE])
{
    mb_auto_free char *real = python ? realpath(python, NULL) : NULL;
    const char *digits = real ? mb_after(mb_basename(real), "python3.") : NULL;
    int len = digits ? (int)strspn(digits, "0123456789") : 0;

    snprintf(series, SERIES_SIZE, "3.%.*s", len ? len : 1, len ? digits : "*");
}

static char *root_under(const char *prefix, const char *python)
{
    mb_auto_strv struct mb_strv dirs = {0};
    char series[SERIES_SIZE];

    if (!prefix || !*prefix)
        return NULL;
    series_of(python, series);
    add_site_dirs(&dirs, prefix, series);
    char *root = first_root(&dirs);
    return root || !python ? root : root_under(prefix, NULL);
}

/* PREFIX, from PREFIX/bin/program. */
static char *prefix_of(const char *program)
{
    mb_auto_free char *bin = program ? mb_dirname(program) : NULL;

    return bin ? mb_dirname(bin) : NULL;
}

/* The Python that a launcher script names: on its #! line, or on the next, where pip puts a path
 * that is too long for the first. */
static char *python_of_script(const char *script)
{
    mb_auto_fd int fd = open(script, O_RDONLY | O_CLOEXEC);
    char top[1024] = {0};
    struct mb_error ignored;

    if (fd < 0 || read(fd, top, sizeof top - 1) < 2 || !mb_after(top, "#!"))
        return NULL;
    char *rest = top + 2;
    for (int line = 0; line < 2 && rest; line++) {
        mb_auto_strv struct mb_strv words = {0};
        mb_shell_split(strsep(&rest, "\n"), true, &words, &ignored);
        for (size_t i = 0; i < words.count; i++)
            if (mb_after(mb_basename(words.items[i]), "python"))
                return mb_find_program(words.items[i]);
    }
    return NULL;
}

static void look_behind(struct mb_installation *ansible, const char *command)
{
    mb_auto_free char *script = command && mb_is_file(command) ? realpath(command, NULL) : NULL;

    /* This one is modball standing in for Ansible, and says nothing of where that is. */
    if (!script || mb_streq(mb_basename(script), "modball"))
        return;

    mb_auto_free char *python = python_of_script(script);
    mb_auto_free char *script_prefix = prefix_of(script), *python_prefix = prefix_of(python);

    if ((ansible->root = root_under(script_prefix, python)) ||
        (ansible->root = root_under(python_prefix, python)))
        ansible->python = mb_take(&python);
}

static void split_variable(struct mb_strv *list, const char *name)
{
    const char *value = getenv(name);

    mb_strv_split(list, value ? value : "", ":");
}

static void locate(struct mb_installation *ansible)
{
    static const char *const usual[] = {
        "~/.local/share/pipx/venvs/ansible",
        "~/.local/share/pipx/venvs/ansible-core",
        "~/.local/pipx/venvs/ansible",
        "~/.local/pipx/venvs/ansible-core",
        "~/.local",
        "/usr/local",
        "/usr",
    };
    mb_auto_strv struct mb_strv python_path = {0}, path = {0}, prefixes = {0};

    split_variable(&python_path, "PYTHONPATH");
    ansible->root = first_root(&python_path);
    split_variable(&path, "PATH");
    for (size_t i = 0; i < path.count && !ansible->root; i++) {
        mb_auto_free char *command = mb_path_join(path.items[i], "ansible");
        look_behind(ansible, command);
    }
    split_variable(&prefixes, "VIRTUAL_ENV");
    split_variable(&prefixes, "CONDA_PREFIX");
    for (size_t i = 0; i < MB_COUNT(usual); i++)
        mb_strv_adopt(&prefixes, mb_expand_home(usual[i]));
    for (size_t i = 0; i < prefixes.count && !ansible->root; i++)
        ansible->root = root_under(prefixes.items[i], NULL);
}

/* The Python that goes with a root of the form PREFIX/lib/pythonX.Y/site-packages. */
static char *python_of_root(const char *root)
{
    mb_auto_free char *version_dir = mb_dirname(root), *prefix = prefix_of(version_dir);

    if (!prefix || !mb_after(mb_basename(version_dir), "python"))
        return NULL;
    mb_auto_free char *script = mb_path_join(prefix, "bin/ansible");
    mb_auto_free char *beside = mb_format("%s/bin/%s", prefix, mb_basename(version_dir));
    char *python = script ? python_of_script(script) : NULL;
    if (!python && beside)
        python = mb_find_program(beside);
    return python ? python : mb_find_program(mb_basename(version_dir));
}

static void list_site_dirs(struct mb_installation *ansible)
{
    mb_auto_free char *prefix = prefix_of(ansible->python), *user = mb_expand_home("~/.local");
    char series[SERIES_SIZE];

    mb_strv_add(&ansible->site_dirs, ansible->root);
    split_variable(&ansible->site_dirs, "PYTHONPATH");
    if (!prefix || !user || holds(prefix, "pyvenv.cfg"))
        return;
    series_of(ansible->python, series);
    add_site_dirs(&ansible->site_dirs, user, series);
    add_site_dirs(&ansible->site_dirs, prefix, series);
}

int mb_locate_ansible(struct mb_installation *ansible, const char *root, struct mb_error *err)
{
    if (!root)
        locate(ansible);
    else if (holds(root, MB_RELEASE_FILE))
        ansible->root = realpath(root, NULL);
    else if (!mb_streq(root, MB_NO_ANSIBLE))
        return mb_fail(err, MB_ERR_INPUT,
                       "%s has no " MB_RELEASE_FILE "; --ansible-root takes the folder that holds "
                       "the ansible package, such as a site-packages",
                       root);
    if (!ansible->root)
        return mb_fail(err, MB_ERR_NOT_FOUND,
                       "no Ansible was found; install ansible-core, or give --ansible-root");
    if (!ansible->python)
        ansible->python = python_of_root(ansible->root);
    list_site_dirs(ansible);
    return 0;
}
