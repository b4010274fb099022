#include "base/stack.h"

#include <sys/mman.h>

#if defined __has_feature && !defined __SANITIZE_ADDRESS__
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1 /* NOLINT: gcc's name for it */
#endif
#endif

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define announce_switch __sanitizer_start_switch_fiber
#define confirm_switch __sanitizer_finish_switch_fiber
#define forget_frames __asan_unpoison_memory_region
#else
#define announce_switch(saved, base, size) (void)(saved)
#define confirm_switch(saved, base, size) (void)(saved)
#define forget_frames(base, size) (void)0
#endif

/* What a thread gets, and what the limits on nesting assume. Only the pages in use take memory. */
#define STACK_SIZE (8 * MB_MIB)

/* A multiple of every page size, and larger than any frame of ours. */
#define GUARD_SIZE (128 * MB_KIB)

/* makecontext() passes only ints, so the pointer comes in halves. */
static void enter(unsigned high, unsigned low)
{
    uintptr_t address = (uintptr_t)((uint64_t)high << 32 | low);
    struct mb_stack *stack = (struct mb_stack *)address; /* NOLINT(performance-no-int-to-ptr) */

    confirm_switch(NULL, &stack->from->base, &stack->from->size);
    stack->entry(stack);
}

static void *map_stack(struct mb_error *err)
{
    void *base = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);

    if (base != MAP_FAILED && mprotect(base, GUARD_SIZE, PROT_NONE) == 0) {
        /* A huge page would make the first byte used cost 2 MB. Not every kernel has them. */
        (void)madvise(base, STACK_SIZE, MADV_NOHUGEPAGE);
        return base;
    }
    if (base != MAP_FAILED)
        munmap(base, STACK_SIZE);
    return mb_fail_memory_null(err);
}

int mb_stack_open(struct mb_stack *stack, void (*entry)(struct mb_stack *stack),
                  struct mb_error *err)
{
    *stack = (struct mb_stack){.size = STACK_SIZE, .entry = entry};
    if (getcontext(&stack->context) < 0)
        return mb_fail_errno(err, "cannot make a stack");
    if (!(stack->base = stack->context.uc_stack.ss_sp = map_stack(err)))
        return -1;
    stack->context.uc_stack.ss_size = STACK_SIZE;

    uint64_t address = (uintptr_t)stack;
    makecontext(&stack->context, (void (*)(void))enter, 2, (unsigned)(address >> 32),
                (unsigned)address);
    return 0;
}

void mb_stack_close(struct mb_stack *stack)
{
    if (!stack->base)
        return;
    /* Only the frames of `entry`, at the top, were never left. */
    forget_frames((const char *)stack->base + STACK_SIZE - GUARD_SIZE, GUARD_SIZE);
    munmap(mb_take(&stack->base), STACK_SIZE);
}

/* swapcontext() does the same, but AddressSanitizer replaces it with one that prints a warning. */
void mb_stack_switch(struct mb_stack *from, struct mb_stack *to)
{
    volatile bool left = false;
    void *saved = NULL;

    to->from = from;
    getcontext(&from->context);
    if (!left) {
        left = true;
        announce_switch(&saved, to->base, to->size);
        setcontext(&to->context);
    }
    confirm_switch(saved, &from->from->base, &from->from->size);
}
