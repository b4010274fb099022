#include "api/handle.h"

#include "action/pack.h"
#include "base/sigpipe.h"

static int pack(struct modball *handle, struct mb_pack_order *order, const char *args,
                struct mb_error *err)
{
    sigset_t signals;

    if (!order->module || !*order->module || !order->path || !*order->path)
        return mb_fail(err, MB_ERR_INPUT, "packing needs a module and a path");
    json_auto_t *parsed = order->args = mb_api_parse_object(args, "args", err);
    if (!parsed || mb_api_apply_defaults(handle, err) < 0)
        return -1;
    /* The path may be a pipe. */
    mb_sigpipe_hold(&signals);
    int status = mb_pack_file(order, err);
    mb_sigpipe_release(&signals);
    return status;
}

enum modball_code modball_pack(struct modball *handle, const char *module, const char *args,
                               const char *stub_arch, const char *path)
{
    if (!mb_api_enter(handle))
        return MODBALL_INVALID;

    struct mb_pack_order order = {
        .config = handle->config,
        .log = &handle->log,
        .module = module,
        .check_mode = handle->check_mode,
        .stub_arch = stub_arch,
        .path = path,
    };
    return mb_api_leave(handle, pack(handle, &order, args, &handle->error));
}
