#include "cli/report/listing.h"

#include "cli/report/play_output.h"

struct listing {
    const struct cli_args *args;
    const char *indent;  /* of what is within a play */
    size_t plays;        /* of this file so far */
    struct mb_strv tags; /* of the play's tasks so far */
};

bool cli_wants_listing(const struct cli_args *args)
{
    return cli_has(args, CLI_OPT_LIST_HOSTS) || cli_has(args, CLI_OPT_LIST_TASKS) ||
           cli_has(args, CLI_OPT_LIST_TAGS);
}

void cli_list_hosts(const struct cli_args *args, const struct mb_hosts *hosts, const char *indent)
{
    if (cli_has(args, CLI_OPT_JSON)) {
        for (size_t i = 0; i < hosts->count; i++) {
            cli_print_event(json_pack("{ssso}", "event", "host", "host",
                                      mb_json_string(mb_host_name(hosts->items[i]))));
        }
        return;
    }
    mb_auto_buf struct mb_buf text = {0};
    mb_buf_printf(&text, "%shosts (%zu):\n", indent, hosts->count);
    for (size_t i = 0; i < hosts->count; i++)
        mb_buf_printf(&text, "%s  %s\n", indent, mb_host_name(hosts->items[i]));
    if (text.failed)
        cli_print_json(NULL); /* counts as a failure to write */
    else
        cli_print_bytes(CLI_PLAIN, text.data, text.len);
}

static void add_unique(struct mb_strv *into, const struct mb_strv *more)
{
    for (size_t i = 0; i < more->count; i++)
        if (!mb_strv_has(into, more->items[i]))
            mb_strv_add(into, more->items[i]);
    mb_strv_sort(into);
}

static void print_tags(const char *label, const struct mb_strv *tags)
{
    mb_auto_buf struct mb_buf text = {0};

    mb_strv_join(tags, ", ", &text);
    cli_print(CLI_PLAIN, "%sTAGS: [%s]\n", label, mb_buf_str(&text));
}

static void begin_file(void *context, const char *path)
{
    struct listing *listing = context;

    listing->plays = 0;
    if (listing->args->as_ansible && !cli_has(listing->args, CLI_OPT_JSON))
        cli_print(CLI_PLAIN, "\nplaybook: %s\n", path);
}

static void head_play_as_ansible(struct listing *listing, const struct mb_node *play,
                                 const char *name)
{
    json_t *written = mb_node_own(play, MB_KW_HOSTS);
    json_auto_t *patterns =
        json_is_array(written) ? json_incref(written) : json_pack("[O]", written);
    mb_auto_strv struct mb_strv names = {0}, tags = {0};
    mb_auto_buf struct mb_buf text = {0};

    mb_read_names(written, &names);
    mb_read_names(mb_node_own(play, MB_KW_TAGS), &tags);
    add_unique(&listing->tags, &tags);
    mb_buf_printf(&text, "\n  play #%zu (", ++listing->plays);
    mb_strv_join(&names, ",", &text);
    mb_buf_printf(&text, "): %s\tTAGS: [", name);
    mb_strv_join(&tags, ",", &text);
    mb_buf_add_char(&text, ']');
    if (patterns && cli_has(listing->args, CLI_OPT_LIST_HOSTS)) {
        mb_buf_add_str(&text, "\n    pattern: ");
        mb_json_add_str(&text, patterns);
    }
    cli_print(CLI_PLAIN, "%s\n", mb_buf_str(&text));
}

static void begin_play(void *context, const struct mb_node *play, const char *name,
                       const struct mb_hosts *hosts)
{
    struct listing *listing = context;
    const struct cli_args *args = listing->args;

    if (cli_has(args, CLI_OPT_JSON)) {
        cli_play_json_events.play(NULL, name, hosts);
        return;
    }
    if (args->as_ansible)
        head_play_as_ansible(listing, play, name);
    else
        cli_print(CLI_PLAIN, "play: %s\n", name);
    if (cli_has(args, CLI_OPT_LIST_HOSTS))
        cli_list_hosts(args, hosts, listing->indent);
    if (cli_has(args, CLI_OPT_LIST_TASKS))
        cli_print(CLI_PLAIN, "%stasks:\n", listing->indent);
}

static int list_task(void *context, const struct mb_node *task, const struct mb_strv *tags)
{
    struct listing *listing = context;
    mb_auto_strv struct mb_strv sorted = {0};
    mb_auto_buf struct mb_buf name = {0};

    add_unique(&listing->tags, tags);
    if (!cli_has(listing->args, CLI_OPT_LIST_TASKS))
        return 0;
    add_unique(&sorted, tags);
    mb_node_add_full_name(task, &name);
    if (cli_has(listing->args, CLI_OPT_JSON)) {
        cli_print_event(json_pack("{ss so so}", "event", "listed", "task", mb_json_from_buf(&name),
                                  "tags", mb_json_from_strv(&sorted)));
    } else {
        cli_print(CLI_PLAIN, "%s  %s", listing->indent, mb_buf_str(&name));
        print_tags("\t", &sorted);
    }
    return 0;
}

static void end_play(void *context)
{
    struct listing *listing = context;

    if (cli_has(listing->args, CLI_OPT_LIST_TAGS) && cli_has(listing->args, CLI_OPT_JSON)) {
        cli_print_event(
            json_pack("{ss so}", "event", "tags", "tags", mb_json_from_strv(&listing->tags)));
    } else if (cli_has(listing->args, CLI_OPT_LIST_TAGS)) {
        cli_print(CLI_PLAIN, "%s%s", listing->indent, listing->args->as_ansible ? "  " : "");
        print_tags("TASK ", &listing->tags);
    }
    mb_strv_free(&listing->tags);
}

mb_waits int cli_list_playbook(const struct cli_args *args, struct mb_playbook *playbook,
                               struct mb_error *err)
{
    bool with_tasks = cli_has(args, CLI_OPT_LIST_TASKS) || cli_has(args, CLI_OPT_LIST_TAGS);
    struct listing listing = {.args = args, .indent = args->as_ansible ? "    " : "  "};
    struct mb_lister lister = {begin_file, begin_play, with_tasks ? list_task : NULL, end_play,
                               &listing};
    int status = mb_playbook_list(playbook, &lister, err);

    mb_strv_free(&listing.tags);
    return status;
}
