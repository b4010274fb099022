/* Call stacks, and switching between them. coroutine.h is built on this. */
#ifndef MB_BASE_STACK_H
#define MB_BASE_STACK_H

#include "base/error.h"

#include <ucontext.h>

/* `{0}` stands for the stack that the thread is on. */
struct mb_stack {
    ucontext_t context;
    const void *base;
    size_t size;
    void (*entry)(struct mb_stack *stack);
    struct mb_stack *from; /* the one that last switched to this */
};

/* The first switch to the new stack calls `entry`, which must never return. */
int mb_stack_open(struct mb_stack *stack, void (*entry)(struct mb_stack *stack),
                  struct mb_error *err);
void mb_stack_close(struct mb_stack *stack);

/* Returns when some stack switches back to `from`. */
void mb_stack_switch(struct mb_stack *from, struct mb_stack *to);

#endif
