#include "api/handle.h"

#include "action/pack.h"

static int pack(struct modball *handle, struct mb_pack_order *order, const char *args,
                struct mb_error *err)
{
    if (!order->module || !order->path || !*order->path)
        return mb_fail(err, MB_ERR_INPUT, "packing needs a module and a path");

    json_auto_t *parsed = order->args = mb_api_parse_object(args, "args", err);
    return !parsed || mb_api_settle(handle, err) < 0 ? -1 : mb_pack_file(order, err);
}

enum modball_code modball_pack(struct modball *handle, const char *module, const char *args,
                               const char *stub_arch, const char *path)
{
    struct mb_pack_order order = {
        .config = handle->config,
        .log = &handle->log,
        .module = module,
        .check_mode = handle->check_mode,
        .stub_arch = stub_arch,
        .path = path,
    };

    if (!mb_api_enter(handle))
        return MODBALL_INVALID;
    return mb_api_leave(handle, pack(handle, &order, args, &handle->error));
}
