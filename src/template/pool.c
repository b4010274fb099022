/* The Jinja helpers. An evaluation has one to itself, and others queue for it in order.
 *
 * Templates are mostly far quicker than starting a helper, so another starts only when the queue
 * has been stuck for a while. That while grows with the pool, but there is no limit to its size:
 * then enough endless templates would shut out all the rest.
 */
#include "template/internal.h"

#include <math.h>

#define GROW_DELAY_MS 200
#define GROW_DELAY_PER_HELPER_MS 50

/* Every new helper would have to import the same plugins. */
#define GROW_DELAY_WHILE_LOADING_MS 5000

/* Until the pool has SMALL_POOL helpers, only quick evaluations count as the queue moving. */
#define QUICK_MS 50
#define SMALL_POOL 8

struct waiter {
    struct mb_list node;
    struct mb_wait_queue queue;
    struct mb_jinja *granted;
};

static struct waiter *first_waiter(const struct mb_pool *pool)
{
    return mb_list_empty(&pool->waiters) ? NULL
                                         : MB_CONTAINER(pool->waiters.next, struct waiter, node);
}

/* Only the first in the queue minds the time. */
static void wake_first(const struct mb_pool *pool)
{
    struct waiter *first = first_waiter(pool);

    if (first)
        mb_wake_all(&first->queue);
}

static void discard(struct mb_pool *pool, struct mb_jinja *jinja)
{
    mb_list_remove(&jinja->node);
    mb_jinja_free(jinja);
    pool->count--;
}

void mb_pool_init(struct mb_pool *pool)
{
    mb_list_init(&pool->idle);
    mb_list_init(&pool->waiters);
}

void mb_pool_free(struct mb_pool *pool)
{
    mb_list_foreach(node, &pool->idle)
        discard(pool, MB_CONTAINER(node, struct mb_jinja, node));
}

static double time_to_grow(const struct mb_pool *pool)
{
    if (!pool->count)
        return 0;
    return pool->moved_ms + (pool->loading ? GROW_DELAY_WHILE_LOADING_MS : GROW_DELAY_MS) +
           GROW_DELAY_PER_HELPER_MS * (double)pool->count;
}

static mb_waits struct mb_jinja *grow(struct mb_templar *templar, struct mb_error *err)
{
    struct mb_pool *pool = &templar->pool;

    pool->growing = true;
    struct mb_jinja *jinja = mb_jinja_start(templar, err);
    pool->growing = false;
    pool->count += jinja != NULL;
    pool->moved_ms = mb_now_ms();
    wake_first(pool);
    return jinja;
}

/* Returns with a helper granted, or when it is this waiter's turn to start one. */
static mb_waits int wait_in_queue(const struct mb_scope *scope, struct waiter *waiter,
                                  struct mb_error *err)
{
    const struct mb_pool *pool = &scope->templar->pool;

    while (!waiter->granted) {
        if (mb_evaluation_check(scope, err) < 0)
            return -1;
        double until = INFINITY;
        if (waiter == first_waiter(pool) && !pool->growing) {
            if (mb_now_ms() >= time_to_grow(pool))
                return 0;
            until = time_to_grow(pool);
        }
        mb_wait_until(scope->templar->options.python.scheduler, &waiter->queue, until);
    }
    return 0;
}

static mb_waits struct mb_jinja *take(const struct mb_scope *scope, struct mb_error *err)
{
    struct mb_pool *pool = &scope->templar->pool;
    struct waiter waiter = {0};

    if (!mb_list_empty(&pool->idle)) {
        struct mb_jinja *warmest = MB_CONTAINER(pool->idle.prev, struct mb_jinja, node);
        mb_list_remove(&warmest->node);
        return warmest;
    }
    if (!first_waiter(pool))
        pool->moved_ms = mb_now_ms();
    mb_list_append(&pool->waiters, &waiter.node);
    int status = wait_in_queue(scope, &waiter, err);
    mb_list_remove(&waiter.node);
    wake_first(pool);
    return status < 0 || waiter.granted ? waiter.granted : grow(scope->templar, err);
}

mb_waits struct mb_jinja *mb_pool_acquire(const struct mb_scope *scope, struct mb_error *err)
{
    struct mb_jinja *jinja;

    /* With no descriptor or memory for one more, those that there are will do. */
    do
        jinja = take(scope, err);
    while (!jinja && scope->templar->pool.count && mb_evaluation_check(scope, err) == 0);
    if (jinja)
        jinja->acquired_ms = mb_now_ms();
    return jinja;
}

void mb_pool_set_loading(struct mb_pool *pool, struct mb_jinja *jinja, bool loading)
{
    if (jinja->loading == loading)
        return;
    jinja->loading = loading;
    pool->loading = loading ? pool->loading + 1 : pool->loading - 1;
    if (loading)
        return;
    pool->moved_ms = jinja->acquired_ms = mb_now_ms();
    wake_first(pool);
}

void mb_pool_release(struct mb_pool *pool, struct mb_jinja *jinja)
{
    struct waiter *next = first_waiter(pool);
    double now = mb_now_ms();

    mb_pool_set_loading(pool, jinja, false);
    if (now - jinja->acquired_ms < QUICK_MS || pool->count >= SMALL_POOL)
        pool->moved_ms = now;
    wake_first(pool);
    if (!mb_channel_is_open(&jinja->helper.channel)) {
        discard(pool, jinja);
    } else if (next) {
        mb_list_remove(&next->node);
        next->granted = jinja;
    } else {
        mb_list_append(&pool->idle, &jinja->node);
        mb_wake_all(&pool->idled);
    }
}
