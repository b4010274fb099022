#include "action/pack.h"

#include "action/invocation.h"
#include "action/task.h"
#include "base/text.h"
#include "config/config.h"
#include "module/args.h"
#include "module/source.h"
#include "payload/arch.h"
#include "payload/contents.h"
#include "payload/packer.h"
#include "payload/stubs.h"
#include "payload/variant.h"

#include <fcntl.h>
#include <sys/stat.h>

struct job {
    const struct mb_pack_order *order;
    struct mb_strv dirs;
    struct mb_finder *finder;
    struct mb_stubs *stubs;
    struct mb_packer *packer;
    json_t *args;
    const struct mb_module *module;     /* NULL if there is only the stub's */
    const struct mb_contents *contents; /* in place of both, to pack a payload again */
    const char *builtin; /* its short name, if it is one of Ansible's own or has a twin */
};

/* With no Ansible installed, the name of a native module is still good. */
static int find(struct job *job, const char *name, struct mb_error *err)
{
    const char *short_name = mb_args_short_name(name);

    job->module = mb_find_module(job->finder, name, &job->dirs, NULL, err);
    if (job->module) {
        job->builtin = job->module->builtin ? job->module->short_name
                                            : mb_stubs_twin(job->stubs, job->module->name);
        return 0;
    }
    job->builtin =
        mb_streq(short_name, "shell") ? short_name : mb_stubs_twin(job->stubs, short_name);
    if (err->code != MB_ERR_NOT_FOUND || !job->builtin)
        return -1;
    if (job->order->stub_arch)
        return 0;
    return mb_fail(err, MB_ERR_NOT_FOUND, "%s; or give --stub ARCH to pack the stub's own %s",
                   err->message, short_name);
}

static int open_contents(struct job *job, struct mb_error *err)
{
    const char *path = job->order->module;

    if (!(job->contents = mb_packer_open(job->packer, path, err)))
        return -1;
    job->builtin = mb_json_get_string(job->contents->manifest, "native");
    if (job->contents->style == MB_STYLE_NATIVE && !job->order->stub_arch)
        return mb_fail(err, MB_ERR_INPUT, "%s names a native module, so it needs --stub ARCH",
                       path);
    if (job->contents->style == MB_STYLE_PYTHON && job->order->stub_arch)
        return mb_fail(err, MB_ERR_UNSUPPORTED, "%s needs Python; pack it without --stub", path);
    return 0;
}

static int prepare(struct job *job, struct mb_error *err)
{
    const struct mb_pack_order *order = job->order;
    const char *playbook_dir = mb_config_string(order->config, MB_CFG_PLAYBOOK_DIR);

    mb_strv_add(&job->dirs, playbook_dir ? playbook_dir : ".");
    if (mb_strv_check(&job->dirs, err) < 0 ||
        !(job->finder = mb_finder_from_config(order->config, order->log, err)) ||
        !(job->stubs = mb_stubs_new(mb_config_list(order->config, MB_CFG_STUB_DIRS), err)) ||
        !(job->packer = mb_packer_new(job->finder, err)) ||
        (mb_names_payload(order->module) ? open_contents(job, err)
                                         : find(job, order->module, err)) < 0)
        return -1;
    const char *args_for = job->builtin ? job->builtin : job->order->module;
    job->args =
        order->args ? json_incref(order->args) : mb_args_parse(order->args_text, args_for, err);
    if (!job->args)
        return -1;
    if (job->contents)
        return 0;
    bool shell = mb_streq(job->builtin, "shell");
    if (shell && find(job, "ansible.builtin.command", err) < 0)
        return -1;
    return shell || mb_streq(job->builtin, "command") ? mb_args_for_command(job->args, shell, err)
                                                      : 0;
}

/* A payload with the stub in front promises to need nothing else, so it cannot hold Python. */
static int check_native(struct job *job, struct mb_error *err)
{
    const char *key;
    json_t *value;

    if (!job->builtin || !mb_stubs_support(job->stubs, job->builtin, NULL))
        return mb_fail(err, MB_ERR_UNSUPPORTED,
                       "%s needs Python, and the stub has no native module for it; pack it without "
                       "--stub, or see `modball modules --native`",
                       job->order->module);
    json_object_foreach(job->args, key, value) {
        json_auto_t *alone = json_object();
        if (mb_json_set(alone, key, json_incref(value)) < 0)
            return mb_fail_memory(err);
        if (!mb_stubs_support(job->stubs, job->builtin, alone))
            return mb_fail(err, MB_ERR_UNSUPPORTED,
                           "the stub's %s does not implement the option %s; pack it without "
                           "--stub, or see `modball modules --native`",
                           job->builtin, key);
    }
    return 0;
}

/* A binary module must be for the CPU of the stub in front of it. */
static int choose_binary(struct job *job, const char *arch, struct mb_error *err)
{
    if (!(job->module = mb_module_variant(job->finder, job->module, arch, err)))
        return -1;
    const struct mb_buf *program = &job->module->source->text;
    const char *other = mb_arch_misfit(arch, program->data, program->len);
    if (!other)
        return 0;
    return mb_fail(err, MB_ERR_INPUT, "%s is built for %s, so it cannot go behind the %s stub",
                   job->module->path, other, arch);
}

static struct mb_bundle *bundle_of(struct job *job, struct mb_error *err)
{
    if (job->contents)
        return mb_pack_contents(job->packer, job->contents, true, err);
    if (job->module && job->module->style == MB_STYLE_BINARY && job->order->stub_arch &&
        choose_binary(job, mb_arch_named(job->order->stub_arch), err) < 0)
        return NULL;
    if (job->module && (job->module->style != MB_STYLE_PYTHON || !job->order->stub_arch))
        return mb_pack_module(job->packer, job->module, true, err);
    return check_native(job, err) < 0 ? NULL : mb_pack_native(job->packer, job->builtin, err);
}

/* The smaller one that holds the module. */
static const struct mb_stub *stub_for(struct job *job, struct mb_error *err)
{
    return mb_stubs_load(job->stubs, mb_arch_named(job->order->stub_arch),
                         mb_stubs_need_full(job->stubs, job->builtin), err);
}

static int write_args(struct job *job, struct mb_buf *out, struct mb_error *err)
{
    const struct mb_config *config = job->order->config;
    struct mb_invocation invocation = mb_invocation_from_config(config);

    invocation.check_mode = job->order->check_mode;
    invocation.tracebacks = true;
    if (job->contents)
        return mb_contents_write_args(job->contents, job->args, &invocation, out, err);
    invocation.module_name = job->builtin ? job->builtin : job->module->name;
    return mb_args_write(out, job->args, &invocation, mb_finder_installation(job->finder, err),
                         err);
}

/* A file is replaced whole, and a device or a pipe is written to. */
static int save(const struct job *job, const char *path, const struct mb_buf *payload,
                struct mb_error *err)
{
    struct stat status;

    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        mb_auto_fd int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        if (fd < 0 || mb_write_all(fd, payload->data, payload->len) < 0)
            return mb_fail_errno(err, "cannot write %s", path);
        return 0;
    }
    mb_auto_free char *real = realpath(path, NULL);
    if (job->module && mb_streq(real, job->module->path))
        return mb_fail(err, MB_ERR_INPUT, "%s is the module itself; give -o another name", path);
    /* For the owner alone, since arguments may be secret. */
    return mb_write_file(real ? real : path, payload->data, payload->len, 0700, err);
}

/* A folder's environment goes beside the file, as a kept payload's does. */
static int save_environment(const struct job *job, const char *path, struct mb_error *err)
{
    mb_auto_free char *beside = mb_environment_path(path);
    mb_auto_buf struct mb_buf text = {0};

    if (!job->contents || !job->contents->environment || mb_after(path, "/dev/") ||
        !mb_is_file(path))
        return 0;
    mb_write_environment(&text, job->contents->environment);
    if (!beside || text.failed)
        return mb_fail_memory(err);
    return mb_write_file(beside, text.data, text.len, 0600, err);
}

static int pack(struct job *job, const char *path, struct mb_error *err)
{
    const char *arch = job->order->stub_arch;
    mb_auto_buf struct mb_buf args = {0}, payload = {0};
    const struct mb_stub *stub = NULL;
    struct mb_chunk line = {0};
    struct mb_bundle *bundle;

    if (prepare(job, err) < 0 || (arch && !(stub = stub_for(job, err))) ||
        !(bundle = bundle_of(job, err)) || write_args(job, &args, err) < 0)
        return -1;
    const struct mb_buf *head = stub ? &stub->image : &line.bytes;
    int status = mb_python_head(&line, NULL, err);
    if (status == 0)
        status = mb_payload_write(&payload, head->data, head->len, bundle, &args, err);
    mb_buf_free(&line.bytes);
    if (status < 0 || save(job, path, &payload, err) < 0 || save_environment(job, path, err) < 0)
        return -1;
    const char *origin = mb_json_get_string(bundle->manifest, "origin");
    mb_log(job->order->log, MB_LOG_INFO, NULL, "packed %s (%s) into %s: %zu files, %zu bytes",
           mb_json_get_string(bundle->manifest, "name"), origin ? origin : "native", path,
           bundle->file_count + 1, payload.len);
    return 0;
}

int mb_pack_file(const struct mb_pack_order *order, struct mb_error *err)
{
    struct job job = {.order = order};
    int status = pack(&job, order->path, err);

    json_decref(job.args);
    mb_packer_free(job.packer);
    mb_stubs_free(job.stubs);
    mb_finder_free(job.finder);
    mb_strv_free(&job.dirs);
    return status;
}
