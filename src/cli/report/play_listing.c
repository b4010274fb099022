#include "cli/report/play_listing.h"

#include "cli/fleet.h"
#include "cli/report/play_output.h"

struct listing {
    const struct cli_args *args;
    struct mb_strv tags; /* of the play's tasks so far */
};

bool cli_wants_listing(const struct cli_args *args)
{
    return cli_has(args, CLI_OPT_LIST_HOSTS) || cli_has(args, CLI_OPT_LIST_TASKS) ||
           cli_has(args, CLI_OPT_LIST_TAGS);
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

static void begin_play(void *context, const char *name, const struct mb_hosts *hosts)
{
    const struct cli_args *args = ((struct listing *)context)->args;

    if (cli_has(args, CLI_OPT_JSON)) {
        cli_play_json_events.play(NULL, name, hosts);
        return;
    }
    cli_print(CLI_PLAIN, "play: %s\n", name);
    if (cli_has(args, CLI_OPT_LIST_HOSTS))
        cli_list_hosts(args, hosts, "  ");
    if (cli_has(args, CLI_OPT_LIST_TASKS))
        cli_print(CLI_PLAIN, "  tasks:\n");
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
        json_auto_t *event = json_pack("{ss so so}", "event", "listed", "task",
                                       mb_json_from_buf(&name), "tags", mb_json_from_strv(&sorted));
        cli_print_json(event);
    } else {
        cli_print(CLI_PLAIN, "    %s", mb_buf_str(&name));
        print_tags("\t", &sorted);
    }
    return 0;
}

static void end_play(void *context)
{
    struct listing *listing = context;

    if (cli_has(listing->args, CLI_OPT_LIST_TAGS) && cli_has(listing->args, CLI_OPT_JSON)) {
        json_auto_t *event =
            json_pack("{ss so}", "event", "tags", "tags", mb_json_from_strv(&listing->tags));
        cli_print_json(event);
    } else if (cli_has(listing->args, CLI_OPT_LIST_TAGS)) {
        print_tags("  TASK ", &listing->tags);
    }
    mb_strv_free(&listing->tags);
}

mb_waits int cli_list_playbook(const struct cli_args *args, struct mb_playbook *playbook,
                               struct mb_error *err)
{
    bool with_tasks = cli_has(args, CLI_OPT_LIST_TASKS) || cli_has(args, CLI_OPT_LIST_TAGS);
    struct listing listing = {.args = args};
    struct mb_lister lister = {begin_play, with_tasks ? list_task : NULL, end_play, &listing};
    int status = mb_playbook_list(playbook, &lister, err);

    mb_strv_free(&listing.tags);
    return status;
}
