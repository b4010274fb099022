#include "action/runtime.h"

#include "data/loader.h"
#include "payload/packer.h"
#include "payload/stubs.h"
#include "plugin/worker.h"
#include "template/templar.h"

struct mb_finder *mb_finder_from_config(const struct mb_config *config, const struct mb_log *log,
                                        struct mb_error *err)
{
    struct mb_finder_settings settings = {
        .ansible_root = mb_config_string(config, MB_CFG_ANSIBLE_ROOT),
        .option_dirs = mb_config_list(config, MB_CFG_MODULE_PATH),
        .module_dirs = mb_config_list(config, MB_CFG_LIBRARY),
        .module_utils_dirs = mb_config_list(config, MB_CFG_MODULE_UTILS),
        .action_dirs = mb_config_list(config, MB_CFG_ACTION_PLUGINS),
        .collection_dirs = mb_config_list(config, MB_CFG_COLLECTIONS_PATH),
        .skip_site_collections = !mb_config_bool(config, MB_CFG_SCAN_SYS_PATH),
        .filters_file = mb_config_string(config, MB_CFG_PLUGIN_FILTERS),
        .log = log,
    };

    return mb_finder_new(&settings, err);
}

const struct mb_installation *mb_runtime_installation(struct mb_runtime *runtime,
                                                      struct mb_error *err)
{
    return mb_finder_installation(runtime->finder, err);
}

const struct mb_module *mb_runtime_find_module(struct mb_runtime *runtime, const char *name,
                                               const struct mb_search *search, struct mb_error *err)
{
    return mb_find_module(runtime->finder, name, search->module_dirs, search->collections, err);
}

static void describe_python(const struct mb_config *config, struct mb_finder *finder,
                            struct mb_python_setup *setup)
{
    struct mb_error unused;
    const struct mb_installation *ansible = finder ? mb_finder_installation(finder, &unused) : NULL;

    mb_strv_add_all(&setup->collection_paths, mb_config_list(config, MB_CFG_COLLECTIONS_PATH));
    if (!ansible)
        return;
    if (mb_config_bool(config, MB_CFG_SCAN_SYS_PATH))
        mb_strv_add_all(&setup->collection_paths, &ansible->site_dirs);
    mb_buf_add_str(&setup->ansible_root, ansible->root);
    if (ansible->python)
        mb_buf_add_str(&setup->python, ansible->python);
}

static void locate_python(void *context, struct mb_python_setup *setup)
{
    const struct mb_runtime *runtime = context;

    describe_python(runtime->config, runtime->finder, setup);
}

void mb_locate_python(void *config, struct mb_python_setup *setup)
{
    struct mb_error unused;
    struct mb_finder *finder = mb_finder_from_config(config, NULL, &unused);

    describe_python(config, finder, setup);
    mb_finder_free(finder);
}

static const char *installed_version(void *runtime)
{
    struct mb_error unused;
    const struct mb_installation *ansible = mb_runtime_installation(runtime, &unused);

    return ansible ? ansible->version : NULL;
}

static enum mb_rules chosen_rules(const struct mb_config *config)
{
    const char *name = mb_config_string(config, MB_CFG_TEMPLATE_RULES);

    return !name ? MB_RULES_LENIENT : mb_streq(name, "2.20") ? MB_RULES_2_20 : MB_RULES_INSTALLED;
}

static int assemble(struct mb_runtime *runtime, struct mb_error *err)
{
    const struct mb_config *config = runtime->config;
    struct mb_templar_options templating = {
        .python = {runtime->scheduler, locate_python, runtime, runtime->hooks.log},
        .vault = &mb_config_loader(config)->vault,
        .lookup_dirs = mb_config_list(config, MB_CFG_LOOKUP_PLUGINS),
        .rules = chosen_rules(config),
        .merges_hashes = mb_config_merges_hashes(config),
        .jinja2_native = mb_config_bool(config, MB_CFG_JINJA2_NATIVE),
        .installed_version = installed_version,
        .ansible_managed = mb_config_string(config, MB_CFG_ANSIBLE_MANAGED),
    };

    if (!(runtime->checksums = json_object()) || !(runtime->templar = mb_templar_new(&templating)))
        return mb_fail_memory(err);
    if (!(runtime->bypassing = json_object()) ||
        !(runtime->plugins = mb_plugins_new(&templating.python, config)))
        return mb_fail_memory(err);
    if (!(runtime->finder = mb_finder_from_config(config, runtime->hooks.log, err)) ||
        !(runtime->packer = mb_packer_new(runtime->finder, err)) ||
        !(runtime->stubs = mb_stubs_new(mb_config_list(config, MB_CFG_STUB_DIRS), err)))
        return -1;

    struct mb_engine_settings engine = {
        .loop = mb_scheduler_loop(runtime->scheduler),
        .log = runtime->hooks.log,
        .prompter = runtime->hooks.prompter,
        .stubs = runtime->stubs,
        .remote_cache = mb_config_bool(config, MB_CFG_REMOTE_CACHE),
        .raise_file_limit = runtime->hooks.raise_file_limit,
        .transport = runtime->hooks.transport,
    };
    return (runtime->engine = mb_engine_new(&engine, err)) ? 0 : -1;
}

struct mb_runtime *mb_runtime_new(uv_loop_t *loop, const struct mb_config *config,
                                  const struct mb_runtime_hooks *hooks, struct mb_error *err)
{
    struct mb_runtime *runtime = calloc(1, sizeof *runtime);

    if (!runtime) {
        mb_fail_memory(err);
        return NULL;
    }
    *runtime = (struct mb_runtime){.config = config, .hooks = *hooks, .console_turn.free = 1};
    if (!(runtime->scheduler = mb_scheduler_new(loop, err)) || assemble(runtime, err) < 0)
        mb_runtime_free(mb_take(&runtime));
    return runtime;
}

void mb_runtime_cancel(struct mb_runtime *runtime)
{
    mb_scheduler_cancel(runtime->scheduler);
    mb_engine_cancel(runtime->engine);
}

bool mb_runtime_cancelled(const struct mb_runtime *runtime)
{
    return mb_scheduler_cancelled(runtime->scheduler);
}

struct mb_scheduler *mb_runtime_scheduler(const struct mb_runtime *runtime)
{
    return runtime->scheduler;
}

void mb_runtime_hold(struct mb_runtime *runtime, bool held)
{
    runtime->held = held;
    if (!held)
        mb_wake_all(&runtime->held_back);
}

mb_waits void mb_runtime_admit(struct mb_runtime *runtime)
{
    mb_yield_if_due(runtime->scheduler);
    while (runtime->held && !mb_runtime_cancelled(runtime))
        mb_wait(runtime->scheduler, &runtime->held_back);
}

void mb_runtime_set_environment(struct mb_runtime *runtime, json_t *environment)
{
    json_incref(environment);
    json_decref(runtime->environment);
    runtime->environment = environment;
}

struct mb_templar *mb_runtime_templar(const struct mb_runtime *runtime)
{
    return runtime->templar;
}

struct mb_plugins *mb_runtime_plugins(const struct mb_runtime *runtime)
{
    return runtime->plugins;
}

/* Tasks under way still point into these. */
struct mb_retired_modules {
    struct mb_finder *finder;
    struct mb_packer *packer;
    struct mb_retired_modules *older;
};

static void free_retired(struct mb_retired_modules *retired)
{
    for (struct mb_retired_modules *older; retired; retired = older) {
        older = retired->older;
        mb_packer_free(retired->packer);
        mb_finder_free(retired->finder);
        free(retired);
    }
}

void mb_runtime_reload_modules(struct mb_runtime *runtime)
{
    struct mb_error err = {MB_ERR_MEMORY, "out of memory"};
    struct mb_retired_modules *retired = malloc(sizeof *retired);
    struct mb_finder *finder =
        retired ? mb_finder_from_config(runtime->config, runtime->hooks.log, &err) : NULL;
    struct mb_packer *packer = finder ? mb_packer_new(finder, &err) : NULL;

    if (!packer) {
        mb_log(runtime->hooks.log, MB_LOG_WARNING, NULL, "cannot read the modules anew: %s",
               err.message);
        mb_finder_free(finder);
        free(retired);
        return;
    }
    *retired = (struct mb_retired_modules){runtime->finder, runtime->packer, runtime->retired};
    runtime->retired = retired;
    runtime->finder = finder;
    runtime->packer = packer;
}

void mb_runtime_release_host(struct mb_runtime *runtime, const char *host)
{
    mb_engine_release(runtime->engine, host);
}

void mb_runtime_free(struct mb_runtime *runtime)
{
    if (!runtime)
        return;
    mb_plugins_free(runtime->plugins);
    json_decref(runtime->bypassing);
    mb_engine_free(runtime->engine);
    mb_templar_free(runtime->templar);
    mb_stubs_free(runtime->stubs);
    mb_packer_free(runtime->packer);
    mb_finder_free(runtime->finder);
    free_retired(runtime->retired);
    json_decref(runtime->checksums);
    json_decref(runtime->environment);
    mb_scheduler_free(runtime->scheduler);
    free(runtime);
}
