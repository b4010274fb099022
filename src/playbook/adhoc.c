#include "playbook/adhoc.h"

static bool add_task(struct mb_node *play, const struct mb_adhoc *adhoc)
{
    json_auto_t *source = json_pack("{sI ss}", "async", (json_int_t)adhoc->async, "tags", "always");
    struct mb_node *section = play->body.items[MB_SECTION_MAIN];
    struct mb_node *task =
        mb_node_add(section, &section->body, MB_NODE_TASK, MB_ON_TASK, source, play->origin);

    if (!task)
        return false;
    task->module = strdup(adhoc->module);
    task->args = adhoc->args ? json_incref(adhoc->args) : json_object();
    task->literal_args = adhoc->literal_args;
    return source && task->module && task->args;
}

struct mb_node *mb_adhoc_play(const struct mb_adhoc *adhoc, struct mb_error *err)
{
    struct mb_node *play = mb_node_root(NULL, MB_NODE_PLAY, NULL, (struct mb_origin){0});

    if (play && mb_play_open(play, strdup(adhoc->dir)) && add_task(play, adhoc))
        return play;
    mb_node_release(play);
    return mb_fail_memory_null(err);
}

void mb_adhoc_write_playbook(const struct mb_adhoc *adhoc, struct mb_buf *text)
{
    json_auto_t *plays = json_pack("[{ss sb s[{sO?}]}]", "hosts", "all", "gather_facts", false,
                                   "tasks", adhoc->module, adhoc->args);

    text->failed |= !plays;
    mb_json_write(text, plays, MB_JSON_SPACED | MB_JSON_UNICODE);
}
