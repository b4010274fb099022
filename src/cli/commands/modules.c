#include "cli/commands/commands.h"
#include "cli/library.h"
#include "cli/terminal/output.h"

static int list_installed(struct cli_library *library, const struct cli_args *args,
                          struct mb_error *err)
{
    mb_auto_strv struct mb_strv names = {0};
    mb_auto_buf struct mb_buf lines = {0};

    if (mb_list_modules(library->finder, &library->dirs, &names, err) < 0)
        return -1;
    if (!mb_finder_installation(library->finder, err))
        mb_log(&args->log, MB_LOG_WARNING, NULL, "%s. --native lists the modules that need none",
               err->message);
    for (size_t i = 0; i < names.count; i++) {
        if (cli_has(args, CLI_OPT_JSON)) {
            cli_print_event(
                json_pack("{ss so}", "event", "module", "name", mb_json_string(names.items[i])));
        } else {
            mb_buf_printf(&lines, "%s\n", names.items[i]);
        }
    }
    cli_print_bytes(CLI_PLAIN, mb_buf_str(&lines), lines.len);
    return mb_buf_check(&lines, err);
}

static void add_words(struct mb_buf *out, const char *label, const json_t *list)
{
    const json_t *word;
    size_t i;

    json_array_foreach(list, i, word) {
        mb_buf_add_str(out, i ? ", " : label);
        mb_json_add_str(out, word);
    }
}

static void add_option(struct mb_buf *out, const json_t *option)
{
    const json_t *fallback = json_object_get(option, "default");

    mb_buf_printf(out, "    %-26s %s", mb_json_get_string(option, "name"),
                  mb_json_get_string(option, "type"));
    if (json_is_true(json_object_get(option, "required")))
        mb_buf_add_str(out, "; required");
    add_words(out, "; one of ", json_object_get(option, "choices"));
    if (fallback && !json_is_null(fallback)) {
        mb_buf_add_str(out, "; default ");
        mb_json_add_str(out, fallback);
    }
    add_words(out, "; also called ", json_object_get(option, "aliases"));
    if (json_is_false(json_object_get(option, "implemented")))
        mb_buf_add_str(out, "; not implemented");
    mb_buf_add_char(out, '\n');
}

/* The module's description, less the options that only a controller passes. */
static json_t *public_description(const json_t *module)
{
    json_t *options = json_array(), *option;
    json_auto_t *event =
        json_pack("{ss sO sO so}", "event", "module", "name", json_object_get(module, "name"),
                  "summary", json_object_get(module, "summary"), "options", options);
    size_t i;

    json_array_foreach(json_object_get(module, "options"), i, option)
        if (!event || (mb_json_get_string(option, "name")[0] != '_' &&
                       json_array_append(options, option) < 0))
            return NULL;
    return json_incref(event);
}

static int list_native(struct cli_library *library, const struct cli_args *args,
                       struct mb_error *err)
{
    const json_t *modules = mb_stubs_modules(library->stubs, err), *module, *option;
    mb_auto_buf struct mb_buf text = {0};
    size_t i, j;

    if (!modules)
        return -1;
    json_array_foreach(modules, i, module) {
        json_auto_t *event = public_description(module);
        if (!event)
            return mb_fail_memory(err);
        if (cli_has(args, CLI_OPT_JSON)) {
            cli_print_json(event);
            continue;
        }
        mb_buf_printf(&text, "%s%s: %s\n", i ? "\n" : "", mb_json_get_string(event, "name"),
                      mb_json_get_string(event, "summary"));
        json_array_foreach(json_object_get(event, "options"), j, option)
            add_option(&text, option);
    }
    cli_print_bytes(CLI_PLAIN, mb_buf_str(&text), text.len);
    return mb_buf_check(&text, err);
}

static int modules_main(const struct cli_args *args)
{
    cli_auto_library struct cli_library library = {0};
    struct mb_error err;

    if (cli_library_open(&library, args, &err) < 0 ||
        (cli_has(args, CLI_OPT_NATIVE) ? list_native : list_installed)(&library, args, &err) < 0)
        return cli_error(&err);
    return CLI_EXIT_OK;
}

const struct cli_command cli_modules_command = {
    .name = "modules",
    .bit = CLI_MODULES,
    .synopsis = "[--native]",
    .summary = "list the modules that can be found, or the stub's own",
    .example = "modball modules --native",
    .main = modules_main,
};
