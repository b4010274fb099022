#include "native/full/passwd.h"

static const struct native_option options[] = {
    {.name = "name", .type = OPTION_STR, .required = true},
    {.name = "state", .type = OPTION_STR, .choices = "absent present", .fallback = "present"},
    {.name = "gid", .type = OPTION_INT},
    {.name = "system", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "non_unique", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "force", .type = OPTION_BOOL, .unimplemented = true},
    {.name = "local", .type = OPTION_BOOL, .unimplemented = true},
    {0},
};

static void run(void)
{
    const char *name = tool_operand(passwd_field("name"));
    struct account_change change = {.id = passwd_field("gid"),
                                    .non_unique = arg_bool("non_unique")};
    char **group = account_named(GROUPS, name);
    bool present = arg_is("state", "present");

    task.before_report = tool_trim_failure;
    module_changed(false);
    if (present != (group != NULL) && !module_may_change())
        return;
    put_str(task.result, "name", name);
    change.system = !group && arg_bool("system");
    if (group && !present)
        account_editor()->remove_group(name);
    else if (!group && present)
        account_editor()->add_group(name, &change);
    else if (group && change.id && !mb_streq(change.id, group[ACCOUNT_ID]) && module_may_change())
        account_editor()->change_group(name, &change);
    put_str(task.result, "state", arg_str("state"));
    if ((group = account_named(GROUPS, name))) {
        put_bool(task.result, "system", arg_bool("system"));
        put_int(task.result, "gid", strtoll(group[ACCOUNT_ID], NULL, 10));
    }
}

const struct native_module group_module = {
    .name = "group",
    .summary = "Add, change or remove a group",
    .source_crc = 0xa7e4f70f,
    .options = options,
    .required_if = "non_unique=True gid",
    .run = run,
};
