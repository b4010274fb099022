#include "payload/bytecode.h"

#include "base/file.h"
#include "base/process.h"
#include "base/table.h"
#include "base/text.h"
#include "payload/bytecode_cache.h"

#include <sha2.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define MAGIC_DIGITS 8
#define MAX_COMPILERS 16
#define MAX_SOURCE (2 * MB_MIB) /* a larger member is mostly data, and often never imported */
#define CLOSING_MS 5000

static const unsigned char runner_py[] = {
#include "payloads/python/runner.py.inc"
};

static const unsigned char compile_py[] = {
#include "src/payload/compile.py.inc"
};

/* One file of the cache, named MAGIC-DIGEST. compile.py gives its format. */
struct entry {
    struct mb_buf bytes;
    unsigned batch; /* that is to compile it; 0 once it has been looked for after that */
};

struct mb_compiler {
    struct mb_bytecode *owner;
    char magic[MAGIC_DIGITS + 1];
    char version[16];
    char *python; /* NULL if there is none, or once it has failed */
    bool sought;
    int queue;                  /* a nameless file of sources, which the next batch reads */
    unsigned started, finished; /* batches; one runs at a time */
    struct mb_process *process; /* that of the batch that is running, or NULL */
};

struct mb_bytecode {
    uv_loop_t *loop;
    const struct mb_log *log;
    uv_timer_t deadline;
    struct mb_bytecode_cache cache;
    bool opened, cancelled, closing;
    char runner_digest[SHA256_DIGEST_STRING_LENGTH];
    struct mb_table entries;
    struct mb_compiler compilers[MAX_COMPILERS];
    size_t compiler_count;
};

struct mb_bytecode *mb_bytecode_new(uv_loop_t *loop, const struct mb_log *log, struct mb_error *err)
{
    struct mb_bytecode *bytecode = calloc(1, sizeof *bytecode);

    if (!bytecode) {
        mb_fail_memory(err);
        return NULL;
    }
    bytecode->loop = loop;
    bytecode->log = log;
    bytecode->cache.fd = -1;
    uv_timer_init(loop, &bytecode->deadline);
    bytecode->deadline.data = bytecode;
    return bytecode;
}

/* The version that a magic belongs to. It is only a guess at a name: compile.py checks. */
static bool guess_version(const char *magic, char *version, size_t size)
{
    static const unsigned long firsts[] = {3360, 3390, 3400, 3420, 3430, 3450}; /* 3.6 to 3.11 */
    unsigned long bytes = strtoul(magic, NULL, 16);
    unsigned long number = bytes >> 24 | (bytes >> 8 & 0xff00);
    unsigned long minor = 5;

    if (number == 62211)
        return snprintf(version, size, "2.7") > 0;
    for (size_t i = 0; i < MB_COUNT(firsts) && number >= firsts[i]; i++)
        minor++;
    if (minor == 11)
        minor = (number - 2900) / 50;
    return minor > 5 && minor < 100 && snprintf(version, size, "3.%lu", minor) > 0;
}

struct mb_compiler *mb_bytecode_compiler(struct mb_bytecode *bytecode, const char *magic)
{
    struct mb_compiler fresh = {.owner = bytecode, .queue = -1};

    for (size_t i = 0; i < bytecode->compiler_count; i++)
        if (mb_streq(bytecode->compilers[i].magic, magic))
            return &bytecode->compilers[i];
    if (strlen(magic) != MAGIC_DIGITS || strspn(magic, "0123456789abcdef") != MAGIC_DIGITS ||
        bytecode->compiler_count == MAX_COMPILERS ||
        !guess_version(magic, fresh.version, sizeof fresh.version))
        return NULL;
    if (!bytecode->opened) {
        bytecode->opened = true;
        mb_bytecode_cache_open(&bytecode->cache, bytecode->log);
        SHA256Data(runner_py, sizeof runner_py - 1, bytecode->runner_digest);
    }
    if (bytecode->cache.fd < 0)
        return NULL;
    memcpy(fresh.magic, magic, sizeof fresh.magic);
    bytecode->compilers[bytecode->compiler_count] = fresh;
    return &bytecode->compilers[bytecode->compiler_count++];
}

/* The system's own comes first: what is on PATH may be a slow shim. */
static char *find_python(const char *version)
{
    mb_auto_free char *path = mb_format("/usr/bin/python%s", version);

    if (!path || access(path, X_OK) == 0)
        return mb_take(&path);
    return mb_find_program(mb_basename(path));
}

static void give_up(struct mb_compiler *compiler)
{
    compiler->sought = true;
    free(mb_take(&compiler->python));
    mb_close(&compiler->queue);
}

static bool is_busy(const struct mb_compiler *compiler)
{
    return compiler->started != compiler->finished;
}

static void start_batch(struct mb_compiler *compiler);
static void close_if_idle(struct mb_bytecode *bytecode);

static void end_batch(struct mb_compiler *compiler, bool failed)
{
    compiler->process = NULL;
    compiler->finished++;
    if (failed && compiler->python) {
        mb_log(compiler->owner->log, MB_LOG_TRACE, NULL, "BYTECODE %s could not compile for hosts",
               compiler->python);
        give_up(compiler);
    }
}

static void on_batch_exit(void *owner, int status)
{
    struct mb_compiler *compiler = owner;

    end_batch(compiler, status != 0);
    start_batch(compiler);
    if (compiler->owner->closing)
        close_if_idle(compiler->owner);
}

static void start_batch(struct mb_compiler *compiler)
{
    struct mb_bytecode *bytecode = compiler->owner;
    char *argv[] = {compiler->python, "-ESsB", "-c", (char *)compile_py, compiler->magic, NULL};
    struct mb_process_options options = {
        .argv = argv,
        .dir = bytecode->cache.dir,
        .stdio = {compiler->queue, -1, -1},
        .in_background = true, /* only the close waits, under its deadline */
        .exited = on_batch_exit,
        .owner = compiler,
    };
    struct mb_error ignored;

    if (compiler->queue < 0 || is_busy(compiler))
        return;
    mb_log(bytecode->log, MB_LOG_TRACE, NULL, "BYTECODE compiling with %s into %s",
           compiler->python, bytecode->cache.dir);
    compiler->started++;
    if (!(compiler->process = mb_process_start(bytecode->loop, &options, &ignored)))
        end_batch(compiler, true);
    mb_close(&compiler->queue);
}

static bool can_compile(struct mb_compiler *compiler)
{
    if (!compiler->sought && !compiler->owner->cancelled)
        compiler->python = find_python(compiler->version);
    compiler->sought = true;
    if (compiler->python && compiler->queue < 0 &&
        (compiler->queue = mb_bytecode_cache_scratch(&compiler->owner->cache)) < 0)
        give_up(compiler);
    return compiler->python != NULL;
}

static bool is_worth_compiling(const struct mb_bundle_file *file)
{
    return mb_ends_with(file->name, ".py") && !mb_streq(file->name, "__main__.py") &&
           file->len <= MAX_SOURCE;
}

/* Returns the number of the batch that will compile these files, or 0. */
static unsigned enqueue(struct mb_compiler *compiler, const char *key,
                        const struct mb_bundle_file *files, size_t count)
{
    mb_auto_buf struct mb_buf job = {0};
    unsigned batch = compiler->started + 1;

    if (!can_compile(compiler))
        return 0;
    for (const struct mb_bundle_file *file = files; file < files + count; file++) {
        if (!is_worth_compiling(file))
            continue;
        mb_buf_printf(&job, "%s %zu %zu\n%s", key, strlen(file->name), file->len, file->name);
        mb_buf_add(&job, file->text, file->len);
    }
    if (job.failed || mb_write_all(compiler->queue, job.data, job.len) < 0)
        give_up(compiler);
    start_batch(compiler);
    return batch;
}

static void destroy_entry(void *item)
{
    struct entry *entry = item;

    if (entry)
        mb_buf_free(&entry->bytes);
    free(entry);
}

/* The compiled form of `files`, whose contents `digest` names; NULL if it is not at hand. */
static const struct mb_buf *look_up(struct mb_compiler *compiler, const char *digest,
                                    const struct mb_bundle_file *files, size_t count)
{
    struct mb_bytecode *bytecode = compiler->owner;
    char key[MAGIC_DIGITS + 1 + SHA256_DIGEST_STRING_LENGTH];
    struct mb_error ignored;

    if (snprintf(key, sizeof key, "%s-%s", compiler->magic, digest) < 0)
        return NULL;
    struct entry *entry = mb_table_get(&bytecode->entries, key);
    if (!entry) {
        entry = mb_table_adopt(&bytecode->entries, key, calloc(1, sizeof *entry), destroy_entry,
                               &ignored);
        if (entry && !mb_bytecode_cache_read(&bytecode->cache, key, &entry->bytes))
            entry->batch = enqueue(compiler, key, files, count);
    } else if (entry->batch && entry->batch <= compiler->finished) {
        entry->batch = 0;
        mb_bytecode_cache_read(&bytecode->cache, key, &entry->bytes);
    }
    return entry && entry->bytes.len ? &entry->bytes : NULL;
}

void mb_compiler_add_runner(struct mb_compiler *compiler, struct mb_buf *out)
{
    const struct mb_bundle_file source = {
        .name = "<modball>.py", .text = (const char *)runner_py, .len = sizeof runner_py - 1};
    const struct mb_buf *code =
        compiler ? look_up(compiler, compiler->owner->runner_digest, &source, 1) : NULL;

    mb_buf_printf(out, "%s %zu\n", code ? "bytecode" : "source", code ? code->len : source.len);
    mb_buf_add(out, code ? code->data : source.text, code ? code->len : source.len);
}

void mb_compiler_add_frames(struct mb_compiler *compiler, const struct mb_bundle *bundle,
                            size_t chunk, struct mb_buf *out)
{
    /* The first chunk holds the core's files, and each of the others one file. */
    size_t core_count = bundle->file_count - (bundle->chunk_count - 1);
    const struct mb_bundle_file *files = bundle->files + (chunk ? core_count + chunk - 1 : 0);
    mb_auto_buf struct mb_buf digest = {0};

    if (!compiler || bundle->style != MB_STYLE_PYTHON || (chunk && !is_worth_compiling(files)))
        return;
    mb_add_hex(&digest, bundle->chunks[chunk]->digest, MB_DIGEST_SIZE);
    const struct mb_buf *frames =
        digest.failed ? NULL : look_up(compiler, digest.data, files, chunk ? 1 : core_count);
    if (frames)
        mb_buf_add(out, frames->data, frames->len);
}

void mb_bytecode_cancel(struct mb_bytecode *bytecode)
{
    bytecode->cancelled = true;
    for (size_t i = 0; i < bytecode->compiler_count; i++) {
        struct mb_compiler *compiler = &bytecode->compilers[i];
        give_up(compiler);
        if (compiler->process)
            (void)kill(mb_process_id(compiler->process), SIGKILL);
    }
}

static void on_deadline(uv_timer_t *timer)
{
    mb_bytecode_cancel(timer->data);
}

static void on_closed(uv_handle_t *timer)
{
    struct mb_bytecode *bytecode = timer->data;

    mb_table_free(&bytecode->entries, destroy_entry);
    mb_bytecode_cache_close(&bytecode->cache);
    free(bytecode);
}

static void close_if_idle(struct mb_bytecode *bytecode)
{
    for (size_t i = 0; i < bytecode->compiler_count; i++)
        if (is_busy(&bytecode->compilers[i]))
            return;
    mb_bytecode_cancel(bytecode);
    uv_close((uv_handle_t *)&bytecode->deadline, on_closed);
}

void mb_bytecode_close(struct mb_bytecode *bytecode)
{
    if (!bytecode)
        return;
    bytecode->closing = true;
    uv_update_time(bytecode->loop);
    /* It repeats so as to keep the loop running until a killed compiler has been reaped. */
    uv_timer_start(&bytecode->deadline, on_deadline, CLOSING_MS, CLOSING_MS);
    close_if_idle(bytecode);
}
