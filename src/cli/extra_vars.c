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

static int add_extra_vars(json_t *vars, const struct mb_config *config, const char *text,
                          struct mb_error *err)
{
    json_auto_t *given = parse_extra_vars(mb_config_loader(config), text, err);

    if (!given)
        return -1;
    if (json_is_null(given))
        return 0;
    if (!json_is_object(given))
        return mb_fail(err, MB_ERR_INPUT, "%s must hold a mapping, not %s",
                       *text == '@' ? text + 1 : "the value", mb_json_kind(given));
    /* The stray words are not shown, since they may be part of a password. */
    if (json_object_get(given, "_raw_params"))
        return mb_fail(err, MB_ERR_INPUT,
                       "expected key=value ..., a mapping or @FILE; quote a value that has spaces, "
                       "as in -e 'name=\"a b\"'");
    return mb_json_combine(vars, given, mb_config_merges_hashes(config)) < 0 ? mb_fail_memory(err)
                                                                             : 0;
}

json_t *cli_read_extra_vars(const struct mb_config *config, const struct mb_strv *given,
                            struct mb_error *err)
{
    json_auto_t *vars = mb_allocated(json_object(), err);

    for (size_t i = 0; vars && i < given->count; i++) {
        if (add_extra_vars(vars, config, given->items[i], err) < 0) {
            mb_fail_within(err, "--extra-vars");
            return NULL;
        }
    }
    return mb_take(&vars);
}
