#include "cli/library.h"

#include "action/task.h"
#include "base/file.h"
#include "cli/terminal/output.h"
#include "payload/contents.h"

#include <unistd.h>

int cli_library_open(struct cli_library *library, const struct cli_args *args, struct mb_error *err)
{
    const struct mb_config *config = library->config = cli_load_config(args, err);

    if (!config)
        return -1;
    const char *playbook_dir = mb_config_string(config, MB_CFG_PLAYBOOK_DIR);
    mb_strv_add(&library->dirs, playbook_dir ? playbook_dir : ".");
    if (!(library->finder = mb_finder_from_config(config, &args->log, err)) ||
        !(library->stubs = mb_stubs_new(mb_config_list(config, MB_CFG_STUB_DIRS), err)))
        return -1;
    return mb_strv_check(&library->dirs, err);
}

void cli_library_close(struct cli_library *library)
{
    mb_stubs_free(library->stubs);
    mb_finder_free(library->finder);
    mb_strv_free(&library->dirs);
    mb_config_free(library->config);
}

int cli_fail_for_module(const char *name, const struct mb_error *err)
{
    mb_auto_free char *path = strchr(name, '/') ? NULL : mb_format("./%s", name);

    if (err->code != MB_ERR_NOT_FOUND || !path || access(path, F_OK) < 0 || !mb_names_payload(path))
        return cli_error(err);
    return cli_fail("%s\nFor the %s of that name here, write %s", err->message,
                    mb_is_dir(path) ? "folder" : "payload", path);
}
