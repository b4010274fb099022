#include "payload/interpreter.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "native.h"
#include "payload/async.h"
#include "payload/builtin.h"
#include "payload/python.h"

#include <unistd.h>

struct script {
    struct mb_buf text;
    struct mb_ansiballz wrapper;
    json_t *envelope;
    json_t *args;                     /* within the envelope */
    const struct native_module *twin; /* NULL unless the stub could stand in */
    bool twin_is_exact;
    struct mb_buf description; /* for the failure, if nothing can run it */
};

static void free_script(struct script *script)
{
    mb_buf_free(&script->text);
    mb_ansiballz_free(&script->wrapper);
    json_decref(script->envelope);
    mb_buf_free(&script->description);
}

static void find_twin(struct script *script)
{
    const char *fqn = mb_buf_str(&script->wrapper.fqn);
    const struct native_module *twin = native_find(fqn);

    mb_buf_printf(&script->description, "the module %s", fqn);
    if (!twin)
        return;
    enum builtin_verdict verdict = builtin_judge(&script->wrapper, script->args);
    if (verdict == BUILTIN_NO) {
        mb_buf_add_str(&script->description, ", which is not Ansible's own of that name,");
    } else if (!mb_streq(mb_buf_str(&script->wrapper.profile), "legacy")) {
        mb_buf_printf(&script->description, ", with its JSON profile %s,",
                      mb_buf_str(&script->wrapper.profile));
    } else {
        script->twin = twin;
        script->twin_is_exact = verdict == BUILTIN_YES && native_supports(twin, script->args);
    }
}

static void examine(struct script *script, const char *name)
{
    struct mb_ansiballz *wrapper = &script->wrapper;
    struct mb_error why;

    if (!mb_is_ansiballz(mb_buf_str(&script->text), script->text.len)) {
        mb_buf_printf(&script->description, "%s, which is not a modball payload,", name);
    } else if (mb_ansiballz_parse(wrapper, script->text.data, script->text.len, &why) < 0 ||
               !(script->envelope = mb_json_parse(wrapper->args.data, wrapper->args.len, &why))) {
        mb_buf_printf(&script->description, "%s, which the stub cannot read (%s),", name,
                      why.message);
    } else {
        script->args = json_object_get(script->envelope, "ANSIBLE_MODULE_ARGS");
        find_twin(script);
    }
}

static int read_script(struct script *script, const char *path, struct mb_error *err)
{
    if (path ? mb_read_file(path, MB_MAX_PAYLOAD, &script->text, err)
             : mb_read_fd(STDIN_FILENO, "stdin", MB_MAX_PAYLOAD, &script->text, err))
        return -1;
    /* Python would only complain of the NUL in it. */
    if (strlen(mb_buf_str(&script->text)) != script->text.len)
        return mb_fail(err, MB_ERR_INPUT,
                       "%s is not a payload, or is a damaged one; pack or copy it again",
                       path ? path : "stdin");
    examine(script, path ? path : "the script on stdin");
    return 0;
}

int interpreter_run(char *const *arguments, struct mb_error *err)
{
    __attribute__((cleanup(free_script))) struct script script = {0};
    const char *path = arguments[0];

    if (path && path[0] == '-')
        mb_buf_printf(&script.description, "the option %s", path);
    else if (read_script(&script, path, err) < 0)
        return -1;
    /* Further arguments are for the wrapper's own code, such as its explode. */
    if (path && arguments[1] && script.twin) {
        mb_buf_printf(&script.description, ", given the argument %s,", arguments[1]);
        script.twin = NULL;
    }
    mb_auto_free char *python = script.twin && script.twin_is_exact ? NULL : python_find();
    if (python)
        return !path && python_replay_stdin(&script.text, err) < 0
                   ? -1
                   : python_exec(python, arguments, err);
    if (async_is_wrapper(arguments))
        return async_start(arguments, err);
    if (!script.twin || !json_is_object(script.args))
        return python_fail_missing(mb_buf_str(&script.description), err);
    native_run(script.twin, script.args, -1);
}
