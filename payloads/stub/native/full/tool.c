#include "native/full/tool.h"

struct command command_of(const char *const *words)
{
    struct command command = {0};

    command_add(&command, words);
    return command;
}

void command_add(struct command *command, const char *const *words)
{
    size_t more = 0;

    while (words[more])
        more++;
    const char **argv = pool_adopt(calloc(command->count + more + 1, sizeof *argv));
    for (size_t i = 0; i < command->count + more; i++)
        argv[i] = i < command->count ? command->argv[i] : words[i - command->count];
    command->argv = argv;
    command->count += more;
}

void command_add_list(struct command *command, char *const *words)
{
    command_add(command, (const char *const *)words);
}

void command_flag(struct command *command, const char *flag, bool wanted)
{
    if (wanted)
        command_add(command, WORDS(flag));
}

void command_option(struct command *command, const char *flag, const char *value)
{
    if (value)
        command_add(command, WORDS(flag, value));
}

struct child command_run(const struct command *command)
{
    struct child child = {
        .argv = command->argv,
        .program = child_find_tool(command->argv[0]),
        .input = command->input,
        .input_len = command->input ? strlen(command->input) : 0,
        .detached = command->detached,
    };

    if (!child.program)
        module_fail("Failed to find required executable \"%s\"", command->argv[0]);
    /* A daemon would keep the locale. */
    child.locale = command->detached ? NULL : "C";
    child_run(&child);
    if (child.start_error)
        module_fail("cannot run %s: %s", child.program, strerror(child.start_error));
    return child;
}

struct child tool_run(const char *const *words)
{
    struct command command = command_of(words);

    return command_run(&command);
}

struct child tool_check(struct child child)
{
    if (child.rc == 0)
        return child;
    put_int(task.result, "rc", child.rc);
    if (!child.err.len)
        module_fail("%s failed: %s", child.argv[0], child.out.data);
    module_fail("%s", child.err.data);
}

void tool_report(const struct child *child)
{
    put(task.result, "stdout", mb_json_from_buf(&child->out));
    put(task.result, "stderr", mb_json_from_buf(&child->err));
}

void tool_trim_failure(void)
{
    const char *key;
    json_t *value;
    void *next;

    if (!json_object_get(task.result, "failed"))
        return;
    json_object_foreach_safe(task.result, next, key, value)
        if (!pool_has_word("failed msg rc stdout stderr warnings", key))
            json_object_del(task.result, key);
}

const char *tool_operand(const char *name)
{
    if (*name == '-')
        module_fail("the name '%s' starts with a dash, and would be taken for an option", name);
    return name;
}
