/* An intrusive circular list. A head or node must pass through mb_list_init() before use. */
#ifndef MB_BASE_LIST_H
#define MB_BASE_LIST_H

#include "base/common.h"

struct mb_list {
    struct mb_list *prev, *next;
};

/* The body may remove `node`, but no other. */
#define mb_list_foreach(node, head)                                                                \
    for (struct mb_list * (node) = (head)->next, *node##_next = (node)->next; (node) != (head);    \
         (node) = node##_next, node##_next = (node)->next)

static inline void mb_list_init(struct mb_list *node)
{
    node->prev = node->next = node;
}

static inline bool mb_list_empty(const struct mb_list *head)
{
    return head->next == head;
}

static inline void mb_list_append(struct mb_list *head, struct mb_list *node)
{
    node->prev = head->prev;
    node->next = head;
    head->prev->next = node;
    head->prev = node;
}

/* Harmless on a node that is in no list. */
static inline void mb_list_remove(struct mb_list *node)
{
    node->prev->next = node->next;
    node->next->prev = node->prev;
    mb_list_init(node);
}

#endif
