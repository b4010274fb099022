/* Goes through a playbook for --list-hosts, --list-tasks and --list-tags. */
#include "strategy/playbook_internal.h"

#include "strategy/selection.h"

static mb_waits int list_plays(struct mb_run *run, const struct mb_nodes *nodes,
                               const struct mb_lister *lister, struct mb_error *err)
{
    for (size_t i = 0; i < nodes->count; i++) {
        const struct mb_node *node = nodes->items[i];
        mb_auto_hosts struct mb_hosts hosts = {0};
        json_auto_t *name = NULL;

        if (node->kind == MB_NODE_PLAYBOOK) {
            if (list_plays(run, &node->body, lister, err) < 0)
                return -1;
            continue;
        }
        if (!(name = mb_play_select_hosts(run->vars, node, &hosts, err)))
            return -1;
        lister->begin_play(lister->context, node, json_string_value(name), &hosts);
        if (lister->task && mb_each_task(run, node, lister->task, lister->context, err) < 0)
            return -1;
        lister->end_play(lister->context);
    }
    return 0;
}

mb_waits int mb_playbook_list(struct mb_playbook *playbook, const struct mb_lister *lister,
                              struct mb_error *err)
{
    for (size_t i = 0; i < playbook->files.count; i++) {
        const struct mb_nodes *plays = &playbook->files.items[i]->body;

        lister->begin_file(lister->context, plays->items[0]->origin.file);
        if (list_plays(&playbook->run, plays, lister, err) < 0)
            return -1;
    }
    return 0;
}
