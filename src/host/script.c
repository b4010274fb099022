#include "host/script.h"

#include "base/shell.h"
#include "base/text.h"
#include "format/frame.h"

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789"

static const unsigned char common_sh[] = {
#include "payloads/shell/common.sh.inc"
};
static const unsigned char python_sh[] = {
#include "payloads/shell/python.sh.inc"
};
static const unsigned char stub_sh[] = {
#include "payloads/shell/stub.sh.inc"
};
static const unsigned char raw_sh[] = {
#include "payloads/shell/raw.sh.inc"
};
static const unsigned char loader_py[] = {
#include "payloads/python/loader.py.inc"
};

/* Leaves out blank lines and whole-line comments: bash reads a pipe one byte at a time. */
static void add_code(struct mb_buf *out, const unsigned char *file)
{
    for (const char *line = (const char *)file, *end; (end = strchr(line, '\n')); line = end + 1)
        if (!strchr("#\n", line[strspn(line, " ")]))
            mb_buf_add(out, line, (size_t)(end - line) + 1);
}

static void add_assignment(struct mb_buf *out, const char *name, const char *value)
{
    mb_buf_printf(out, "%s=", name);
    mb_shell_quote(out, value);
    mb_buf_add_char(out, '\n');
}

/* The length of the $NAME or ${NAME} at `text`, or 0. */
static size_t variable_length(const char *text)
{
    if (text[0] != '$')
        return 0;
    size_t braced = text[1] == '{', name = strspn(text + 1 + braced, NAME_LETTERS);
    bool valid = name && !strchr("0123456789", text[1 + braced]);
    return valid && (!braced || text[2 + name] == '}') ? 1 + name + 2 * braced : 0;
}

/* The length of the ~USER/ or ~USER that starts `path`, or 0. */
static size_t others_home_length(const char *path)
{
    size_t len = path[0] == '~' ? 1 + strspn(path + 1, NAME_LETTERS ".-") : 0;

    return len > 1 && (!path[len] || path[len] == '/') ? len + (path[len] == '/') : 0;
}

/* Adds one word in which the shell expands a leading ~ or ~USER and variables, and nothing else. As
 * with the runners, the word is dropped if it starts with a variable that is not set. */
static void add_path(struct mb_buf *out, const char *path)
{
    bool home = path[0] == '~' && (path[1] == '/' || !path[1]);
    const char *name = home ? "HOME" : variable_length(path) ? path + 1 + (path[1] == '{') : NULL;

    mb_buf_add_char(out, ' ');
    if (name)
        mb_buf_printf(out, "${%.*s:+", (int)strspn(name, NAME_LETTERS), name);
    if (home)
        mb_buf_add_str(out, "\"$HOME\"");
    mb_buf_add(out, path, others_home_length(path));
    for (const char *at = path + home + others_home_length(path); *at;) {
        size_t variable = variable_length(at), len = variable ? variable : 1 + strcspn(at + 1, "$");
        mb_auto_free char *piece = strndup(at, len);
        if (!piece)
            out->failed = true;
        else if (variable)
            mb_buf_printf(out, "\"%s\"", piece);
        else
            mb_shell_quote(out, piece);
        at += len;
    }
    mb_buf_add_str(out, name ? "}" : *path ? "" : "''");
}

/* The setting is a path, which may hold spaces, or else a command line. The host knows which. */
static void add_chosen_python(struct mb_buf *out, const char *python)
{
    mb_auto_strv struct mb_strv words = {0};
    struct mb_error unbalanced;

    if (mb_shell_split(python, false, &words, &unbalanced) < 0 || words.count == 0) {
        mb_strv_free(&words);
        mb_strv_add(&words, python);
    }
    if (strchr(python, '/') && strpbrk(python, " \t'\"\\")) {
        mb_buf_add_str(out, "use_python_file");
        add_path(out, python);
        mb_buf_add_char(out, '\n');
    }
    mb_buf_add_str(out, "use_python");
    for (size_t i = 0; i < words.count; i++)
        add_path(out, words.items[i]);
    out->failed |= words.failed;
}

int mb_script_python(struct mb_buf *out, const char *python, const char *candidates,
                     const char *oldest, struct mb_error *err)
{
    mb_auto_buf struct mb_buf loader = {0};

    add_code(&loader, loader_py);
    add_code(out, python_sh);
    add_assignment(out, "loader", mb_buf_str(&loader));
    add_assignment(out, "oldest", oldest ? oldest : MB_OLDEST_PYTHON);
    if (python)
        add_chosen_python(out, python);
    else
        mb_buf_printf(out, "discover_python %s", candidates ? candidates : "");
    mb_buf_add_char(out, '\n');
    return loader.failed ? mb_fail_memory(err) : mb_buf_check(out, err);
}

void mb_script_loader(struct mb_buf *out)
{
    add_code(out, loader_py);
}

void mb_script_describe_machine(struct mb_buf *out)
{
    add_code(out, stub_sh);
    mb_buf_add_str(out, "describe_machine\n");
}

void mb_script_start_stub(struct mb_buf *out, struct mb_stub *stub, const char *role, bool cache,
                          const struct mb_strv *roots)
{
    mb_buf_printf(out, "{ start_stub %s %s %zu '", role, stub->full ? "full" : "small",
                  stub->image.len);
    if (cache)
        mb_add_hex(out, mb_stub_digest(stub), MB_DIGEST_SIZE);
    mb_buf_add_char(out, '\'');
    for (size_t i = 0; i < roots->count; i++)
        add_path(out, roots->items[i]);
    mb_buf_add_str(out, "; }\n");
    out->failed |= roots->failed;
}

int mb_script_raw(struct mb_buf *out, const struct mb_job *job, struct mb_error *err)
{
    const char *name;
    json_t *value;

    add_code(out, raw_sh);
    mb_buf_add_str(out, "set_environment() {\n:\n");
    json_object_foreach(job->environment, name, value) {
        if (name[strspn(name, NAME_LETTERS)] || strchr("0123456789", name[0]))
            return mb_fail(err, MB_ERR_INPUT, "a shell cannot set a variable named '%s'", name);
        mb_buf_add_str(out, "export ");
        add_assignment(out, name, json_string_value(value));
    }
    mb_buf_add_str(out, "}\nrun_raw ");
    mb_shell_quote(out, job->shell && *job->shell ? job->shell : "/bin/sh");
    mb_buf_add_char(out, ' ');
    mb_shell_quote(out, job->command);
    mb_buf_add_char(out, '\n');
    return mb_buf_check(out, err);
}

void mb_script_wrap(struct mb_buf *out, const char *mark, const char *script)
{
    mb_buf_add_str(out, "{\n");
    add_assignment(out, "mark", mark);
    add_code(out, common_sh);
    mb_buf_printf(out, "%s}\n", script);
}
