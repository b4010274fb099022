/* What the pool and a peer ask of a link. */
#include "host/link_internal.h"

struct mb_pool_entry *mb_link_pool_entry(struct mb_link *link)
{
    return &link->in_pool;
}

struct mb_peer_entry *mb_link_peer_entry(struct mb_link *link)
{
    return &link->in_peer;
}

enum mb_link_state mb_link_state(const struct mb_link *link)
{
    return link->state;
}

const struct mb_target *mb_link_target(const struct mb_link *link)
{
    return link->target;
}

bool mb_link_has_request(const struct mb_link *link)
{
    return link->request;
}

bool mb_link_is_probing(const struct mb_link *link)
{
    return link->probing;
}

bool mb_link_holds_tempdir(const struct mb_link *link)
{
    return !mb_list_empty(&link->tempdirs);
}

bool mb_link_is_spare(const struct mb_link *link)
{
    return !link->request && !link->probing && !mb_link_holds_tempdir(link);
}

bool mb_link_suits(const struct mb_link *link, const struct mb_job *job)
{
    enum mb_runner_preference preference = mb_runner_preference_for(job->target, job->preference);

    if (job->kind == MB_JOB_RAW || !mb_same_link(link->target, job->target))
        return false;
    if (link->stub && !link->stub->full && job->needs_full_stub)
        return false;
    if (mb_bootstrap_carries_python(link->bootstrap) && preference == MB_PREFER_PYTHON)
        return false;
    /* If a link that was opened with the same preference has the other runner, no better is to be
     * had. */
    return preference == MB_PREFER_OPEN || mb_prefers_stub(preference) == link->runner.is_stub ||
           preference == link->preference;
}
