#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/library.h"
#include "cli/output.h"
#include "module/args.h"
#include "payload/packer.h"

#include <fcntl.h>
#include <sys/stat.h>

struct job {
    const struct cli_args *cli;
    struct cli_library library;
    struct mb_packer *packer;
    const char *name;
    json_t *args;
    const struct mb_module *module; /* NULL if there is only the stub's */
    const char *builtin;            /* its short name, if it is one of Ansible's own */
};

/* With no Ansible installed, the name of a native module is still good. */
static int find(struct job *job, const char *name, struct mb_error *err)
{
    struct cli_library *library = &job->library;
    const char *short_name = mb_args_short_name(name);

    job->module = mb_find_module(library->finder, name, &library->dirs, NULL, err);
    if (job->module) {
        job->builtin = job->module->builtin ? job->module->short_name : NULL;
        return 0;
    }
    job->builtin = short_name;
    bool native =
        mb_streq(short_name, "shell") || mb_stubs_support(library->stubs, short_name, NULL);
    if (err->code != MB_ERR_NOT_FOUND || !native)
        return -1;
    if (cli_has(job->cli, CLI_OPT_STUB))
        return 0;
    return mb_fail(err, MB_ERR_NOT_FOUND, "%s; or give --stub ARCH to pack the stub's own %s",
                   err->message, short_name);
}

static int prepare(struct job *job, struct mb_error *err)
{
    if (cli_library_open(&job->library, job->cli, err) < 0 ||
        !(job->packer = mb_packer_new(job->library.finder, err)) || find(job, job->name, err) < 0)
        return -1;
    const char *args_for = job->builtin ? job->builtin : job->name;
    if (!(job->args = mb_args_parse(cli_value(job->cli, CLI_OPT_ARGS), args_for, err)))
        return -1;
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

    if (!job->builtin || !mb_stubs_support(job->library.stubs, job->builtin, NULL))
        return mb_fail(err, MB_ERR_UNSUPPORTED,
                       "%s needs Python, and the stub has no native module for it; pack it without "
                       "--stub, or see `modball modules --native`",
                       job->name);
    json_object_foreach(job->args, key, value) {
        json_auto_t *alone = json_object();
        if (mb_json_set(alone, key, json_incref(value)) < 0)
            return mb_fail_memory(err);
        if (!mb_stubs_support(job->library.stubs, job->builtin, alone))
            return mb_fail(err, MB_ERR_UNSUPPORTED,
                           "the stub's %s does not implement the option %s; pack it without "
                           "--stub, or see `modball modules --native`",
                           job->builtin, key);
    }
    return 0;
}

static struct mb_bundle *bundle_of(struct job *job, struct mb_error *err)
{
    if (job->module && (job->module->style != MB_STYLE_PYTHON || !cli_has(job->cli, CLI_OPT_STUB)))
        return mb_pack_module(job->packer, job->module, true, err);
    return check_native(job, err) < 0 ? NULL : mb_pack_native(job->packer, job->builtin, err);
}

static int write_args(struct job *job, struct mb_buf *out, struct mb_error *err)
{
    const struct mb_config *config = job->library.config;
    struct mb_invocation invocation = {
        .module_name = job->builtin ? job->builtin : job->module->name,
        .check_mode = cli_has(job->cli, CLI_OPT_CHECK),
        .diff = mb_config_bool(config, MB_CFG_DIFF),
        .remote_tmp = mb_config_string(config, MB_CFG_REMOTE_TMP),
        .shell_executable = mb_config_string(config, MB_CFG_EXECUTABLE),
        .syslog_facility = mb_config_string(config, MB_CFG_SYSLOG_FACILITY),
    };

    return mb_args_write(out, job->args, &invocation,
                         mb_finder_installation(job->library.finder, err), err);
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

static int pack(struct job *job, const char *path, struct mb_error *err)
{
    const char *arch = cli_value(job->cli, CLI_OPT_STUB);
    mb_auto_buf struct mb_buf args = {0}, payload = {0};
    const struct mb_stub *stub = NULL;
    struct mb_chunk line = {0};
    struct mb_bundle *bundle;

    if (prepare(job, err) < 0 || (arch && !(stub = mb_stubs_load(job->library.stubs, arch, err))) ||
        !(bundle = bundle_of(job, err)) || write_args(job, &args, err) < 0)
        return -1;
    const struct mb_buf *head = stub ? &stub->image : &line.bytes;
    int status = mb_python_head(&line, NULL, err);
    if (status == 0)
        status = mb_payload_write(&payload, head->data, head->len, bundle, &args, err);
    mb_buf_free(&line.bytes);
    if (status < 0 || save(job, path, &payload, err) < 0)
        return -1;
    const char *origin = mb_json_get_string(bundle->manifest, "origin");
    mb_log(&job->cli->log, MB_LOG_INFO, NULL, "packed %s (%s) into %s: %zu files, %zu bytes",
           mb_json_get_string(bundle->manifest, "name"), origin ? origin : "native", path,
           bundle->file_count + 1, payload.len);
    return 0;
}

static int pack_main(const struct cli_args *args)
{
    struct job job = {.cli = args, .name = args->operands.items[0]};
    const char *path = cli_value(args, CLI_OPT_OUTPUT);
    struct mb_error err;

    if (!path || !*path)
        return cli_fail("pack needs -o FILE, to say where the payload goes");
    int status = pack(&job, mb_streq(path, "-") ? "/dev/stdout" : path, &err);
    json_decref(job.args);
    mb_packer_free(job.packer);
    cli_library_close(&job.library);
    return status < 0 ? cli_error(&err) : CLI_EXIT_OK;
}

const struct cli_command cli_pack_command = {
    .name = "pack",
    .bit = CLI_PACK,
    .synopsis = "MODULE [-a ARGS] [--stub ARCH] -o FILE",
    .summary = "pack a module and its arguments into one executable file",
    .example = "modball pack stat -a path=/etc/hosts -o stat.pyz",
    .min_operands = 1,
    .max_operands = 1,
    .main = pack_main,
};
