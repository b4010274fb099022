/* The file of plugin_filters_cfg, in which a site forbids modules. */
#include "module/finder_internal.h"

#include "base/file.h"
#include "base/text.h"
#include "data/yaml.h"
#include "module/args.h"

#define USUAL_FILE "/etc/ansible/plugin_filters.yml"

static int read_names(struct mb_strv *rejected, const char *path, struct mb_error *err)
{
    json_auto_t *filters = mb_yaml_load(path, NULL, err);
    const json_t *names = json_object_get(filters, "module_rejectlist");
    mb_auto_buf struct mb_buf version = {0};

    if (!filters)
        return -1;
    if (!names)
        names = json_object_get(filters, "module_blacklist");
    mb_json_add_str(&version, json_object_get(filters, "filter_version"));
    if (!mb_streq(version.data, "1.0") || !(json_is_array(names) || json_is_null(names)))
        return mb_fail(err, MB_ERR_INPUT,
                       "%s must have `filter_version: '1.0'` and the list module_rejectlist", path);
    mb_json_to_strv(names, rejected);
    return 0;
}

int mb_filters_read(struct mb_finder *finder, const char *path, struct mb_error *err)
{
    if (!path && !mb_is_file(USUAL_FILE))
        return 0;
    /* Ansible too goes on without a file that it cannot read. */
    if (read_names(&finder->rejected, path ? path : USUAL_FILE, err) < 0)
        mb_log(finder->log, MB_LOG_WARNING, NULL, "no module is filtered out: %s", err->message);
    if (mb_strv_has(&finder->rejected, "stat"))
        return mb_fail(err, MB_ERR_INPUT,
                       "%s rejects stat, which copy and its like cannot do without",
                       path ? path : USUAL_FILE);
    return mb_strv_check(&finder->rejected, err);
}

int mb_filters_check(const struct mb_finder *finder, const char *name, struct mb_error *err)
{
    for (size_t i = 0; i < finder->rejected.count; i++)
        if (mb_streq(mb_args_short_name(finder->rejected.items[i]), mb_args_short_name(name)))
            return mb_fail(err, MB_ERR_INPUT, "the module %s is rejected by plugin_filters_cfg",
                           name);
    return 0;
}
