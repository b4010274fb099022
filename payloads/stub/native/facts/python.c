/* The Python that the real modules would run under, where the host has one. */
#include "native/facts/facts.h"

#include "native/child.h"
#include "payload/python.h"

static const char *find_python(void)
{
    char *path = python_find();

    return path ? pool_adopt(path) : NULL;
}

/* "Python 3.11.2", which Python 2 writes to stderr. Empty if there is no answer. */
static const char *ask_version(const char *python)
{
    struct child child = {.argv = (const char *[]){python, "-V", NULL}};

    if (!python)
        return "";
    child_run(&child);
    return child.rc != 0 ? "" : child.out.len ? child.out.data : child.err.data;
}

static const char *version_in(const char *answer)
{
    return pool_split(mb_after(answer, "Python "), " \n")[0];
}

const char *facts_python_version(void)
{
    return version_in(ask_version(find_python()));
}

static void put_part(json_t *python, const char *name, json_t *value)
{
    put(object_at(python, "version"), name, value);
    append(array_at(python, "version_info"), json_incref(value));
}

static void put_version(json_t *python, const char *version)
{
    for (char **name = pool_split("major minor micro", " "); *name; name++) {
        put_part(python, *name, json_integer(probe_number(version)));
        version += strspn(version, "0123456789");
        version += *version == '.';
    }
    const char *level = *version == 'a'   ? "alpha"
                        : *version == 'b' ? "beta"
                        : *version == 'r' ? "candidate"
                                          : "final";
    put_part(python, "releaselevel", mb_json_string(level));
    put_part(python, "serial", json_integer(probe_number(strpbrk(version, "0123456789"))));
}

void facts_python(json_t *facts)
{
    const char *path = find_python(), *answer = ask_version(path), *version = version_in(answer);

    if (!version)
        return;
    json_t *python = object_at(facts, "python");
    put_version(python, version);
    put_str(python, "executable", path);
    put_str(python, "type", strstr(answer, "PyPy") ? "pypy" : "cpython");
    put_bool(python, "has_sslcontext",
             child_output((const char *[]){path, "-ESc", "import _ssl", NULL}));
}
