#include "cli/extra_vars.h"

#include "base/file.h"
#include "data/json_merge.h"
#include "data/loader.h"
#include "module/args.h"

static json_t *parse_extra_vars(struct mb_data_loader *loader, const char *text,
                                struct mb_error *err)
{
    if (*text == '{' || *text == '[')
        return mb_load_yaml_text(loader, text, strlen(text), "the value", NULL, err);
    if (*text != '@')
        return mb_args_parse_pairs(text, false, err);

    mb_auto_free char *path = mb_expand_home(text + 1);
    if (!path)
        mb_fail_memory(err);
    return path ? mb_load_yaml(loader, path, NULL, err) : NULL;
}

/* The stray words are not shown, since they may be part of a password. */
static int check_words(struct cli_fleet *fleet, const char *text, const json_t *given,
                       struct mb_error *err)
{
    if (!json_object_get(given, MB_RAW_PARAMS))
        return 0;
    mb_fail(err, MB_ERR_INPUT,
            "expected key=value ..., a mapping or @FILE; quote a value that has spaces, "
            "as in -e 'name=\"a b\"'");
    /* Ansible passes over such words, unless they look like a file's name without its @. */
    if (!fleet->args->as_ansible || *text == '/' || *text == '.')
        return cli_fleet_blame(fleet, CLI_ANSIBLE_BAD_OPTIONS);
    mb_log(&fleet->log, MB_LOG_WARNING, NULL, "--extra-vars: %s", err->message);
    return 0;
}

static int add_extra_vars(struct cli_fleet *fleet, const char *text, struct mb_error *err)
{
    json_auto_t *given = parse_extra_vars(mb_config_loader(fleet->config), text, err);

    if (!given)
        return cli_fleet_blame(fleet, CLI_ANSIBLE_BAD_SYNTAX);
    if (json_is_null(given))
        return 0;
    if (!json_is_object(given)) {
        mb_fail(err, MB_ERR_INPUT, "%s must hold a mapping, not %s",
                *text == '@' ? text + 1 : "the value", mb_json_kind(given));
        return cli_fleet_blame(fleet, CLI_ANSIBLE_BAD_OPTIONS);
    }
    if (check_words(fleet, text, given, err) < 0)
        return -1;
    if (mb_json_combine(fleet->extra_vars, given, mb_config_merges_hashes(fleet->config)) < 0)
        return mb_fail_memory(err);
    return 0;
}

int cli_read_extra_vars(struct cli_fleet *fleet, struct mb_error *err)
{
    const struct mb_strv *given = &fleet->args->values[CLI_OPT_EXTRA_VARS];

    if (!(fleet->extra_vars = mb_allocated(json_object(), err)))
        return -1;
    for (size_t i = 0; i < given->count; i++)
        if (add_extra_vars(fleet, given->items[i], err) < 0)
            return mb_fail_within(err, "--extra-vars");
    return 0;
}
