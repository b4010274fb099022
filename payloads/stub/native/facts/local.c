/* The facts that a host's administrator keeps in fact_path: files, or programs that print one. */
#include "native/facts/facts.h"

#include "native/child.h"

#define SUFFIX ".fact"

/* An INI file as Python reads one: names in lower case, and an indented line continuing a value. */
struct ini {
    json_t *sections, *section;
    const char *key; /* the latest in this section */
    size_t indent;   /* of that key's line */
    struct mb_buf value;
};

static void end_value(struct ini *ini)
{
    if (ini->key)
        put(ini->section, ini->key, mb_json_from_buf(&ini->value));
    ini->key = NULL;
    mb_buf_free(&ini->value);
}

static bool read_ini_line(struct ini *ini, char *line)
{
    size_t indent = strspn(line, " \t");

    line = mb_trim(line);
    if (!*line || *line == '#' || *line == ';')
        return true;
    if (ini->key && indent > ini->indent) {
        mb_buf_printf(&ini->value, "\n%s", line);
        return true;
    }
    end_value(ini);
    if (*line == '[' && strchr(line, ']')) {
        *strrchr(line, ']') = '\0';
        ini->section = object_at(ini->sections, line + 1);
        return true;
    }
    const char *value = probe_pair(&line, "=:");
    if (!value || !*line || !ini->section)
        return false;
    mb_lower(line);
    ini->key = line;
    ini->indent = indent;
    mb_buf_add_str(&ini->value, value);
    return true;
}

static json_t *parse_ini(const char *text)
{
    json_auto_t *sections = json_object();
    struct ini ini = {.sections = sections};
    char **line = pool_split(text, "\r\n");
    const char *name;
    json_t *section;

    while (*line && read_ini_line(&ini, *line))
        line++;
    end_value(&ini);
    json_auto_t *defaults = json_incref(json_object_get(sections, "DEFAULT"));
    json_object_del(sections, "DEFAULT");
    json_object_foreach(sections, name, section)
        if (defaults && json_object_update_missing(section, defaults) < 0)
            pool_exhausted();
    return *line ? NULL : json_incref(sections);
}

json_t *facts_parse_local(const char *text)
{
    const char *after_mark = mb_after(text, MB_BYTE_ORDER_MARK);
    struct mb_error ignored;

    if (after_mark)
        text = after_mark;
    json_t *value = mb_json_parse(text, strlen(text), &ignored);
    return value ? value : parse_ini(text);
}

/* As in Ansible, one bad file costs a warning, and its fact holds the reason. */
static json_t *complaint(const char *message)
{
    module_warn("%s", message);
    return mb_json_string(message);
}

static json_t *load(const char *path)
{
    struct child script = {.argv = (const char *[]){path_as_operand(path), NULL}};
    struct stat status;
    const char *text;

    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mode & S_IXUSR) {
        child_run(&script);
        if (script.rc != 0)
            return complaint(
                pool_format("Failure executing fact script (%s), rc: %d, err: %s", path, script.rc,
                            script.start_error ? strerror(script.start_error) : script.err.data));
        text = script.out.data;
    } else {
        text = mb_is_file(path) ? probe_file("%s", path) : NULL;
    }
    json_t *value = text ? facts_parse_local(text) : NULL;
    if (value)
        return value;
    return complaint(
        pool_format("error loading facts as JSON or ini - please check content: %s", path));
}

void facts_local(json_t *facts)
{
    const char *dir = arg_str("fact_path");
    json_t *local = object_at(facts, "local");

    for (char **name = path_list(dir); *name; name++)
        if (**name != '.' && mb_ends_with(*name, SUFFIX))
            put(local, pool_copy(*name, strlen(*name) - strlen(SUFFIX)),
                load(path_join(dir, *name)));
}
