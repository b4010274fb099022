#include "payload/stubs.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "payload/arch.h"

#include <sha2.h>
#include <sys/utsname.h>

#define STUB_PREFIX "modball-stub-"
#define SMALL_SUFFIX "-small"

static const unsigned char modules_json[] = {
#include "stubs/native.json.inc"
};

struct loaded_stub {
    struct mb_stub stub;
    bool asked_full;
    struct loaded_stub *next;
};

struct mb_stubs {
    struct mb_strv dirs;
    struct loaded_stub *loaded;
    json_t *modules; /* all of them, once that has been asked for */
    json_t *by_name; /* those that have been looked up; null for a name that none has */
};

struct mb_stubs *mb_stubs_new(const struct mb_strv *dirs, struct mb_error *err)
{
    struct mb_stubs *stubs = calloc(1, sizeof *stubs);

    if (stubs)
        mb_strv_add_all(&stubs->dirs, dirs);
    if (stubs && !stubs->dirs.failed && (stubs->by_name = json_object()))
        return stubs;
    mb_stubs_free(stubs);
    mb_fail_memory(err);
    return NULL;
}

static void free_loaded(struct loaded_stub *loaded)
{
    free(loaded->stub.arch);
    free(loaded->stub.path);
    mb_buf_free(&loaded->stub.image);
    free(loaded);
}

void mb_stubs_free(struct mb_stubs *stubs)
{
    if (!stubs)
        return;
    for (struct loaded_stub *loaded = stubs->loaded, *next; loaded; loaded = next) {
        next = loaded->next;
        free_loaded(loaded);
    }
    mb_strv_free(&stubs->dirs);
    json_decref(stubs->modules);
    json_decref(stubs->by_name);
    free(stubs);
}

/* A host names its CPU, and that name must not lead anywhere else on this machine. */
static bool is_arch_name(const char *arch)
{
    return *arch && !arch[strspn(arch, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}

static void list_arches(const struct mb_stubs *stubs, struct mb_strv *arches)
{
    for (size_t i = 0; i < stubs->dirs.count; i++) {
        mb_auto_strv struct mb_strv names = {0};
        struct mb_error ignored;

        mb_list_dir(stubs->dirs.items[i], &names, &ignored);
        for (size_t j = 0; j < names.count; j++) {
            const char *arch = mb_after(names.items[j], STUB_PREFIX);
            if (arch && is_arch_name(arch) && !mb_strv_has(arches, arch))
                mb_strv_add(arches, arch);
        }
    }
}

static void fail_missing(const struct mb_stubs *stubs, const char *arch, struct mb_error *err)
{
    mb_auto_strv struct mb_strv arches = {0};
    mb_auto_buf struct mb_buf present = {0};
    mb_auto_buf struct mb_buf places = {0};

    list_arches(stubs, &arches);
    mb_strv_join(&arches, ", ", &present);
    mb_strv_join(&stubs->dirs, " or ", &places);
    mb_fail(err, MB_ERR_NOT_FOUND,
            "there is no stub for %.64s in %s (stubs there: %s); `make stubs` builds those for the "
            "usual CPUs, and `./configure --host=TRIPLE --enable-stub-only` any other: see "
            "modball-stub(1)",
            arch, mb_buf_str(&places), arches.count ? mb_buf_str(&present) : "none");
}

/* The path of the stub, for the caller to free. The small one is taken only from beside its full
 * one, so that both are of one build. */
static char *find_stub(const struct mb_stubs *stubs, const char *arch, bool full,
                       struct mb_error *err)
{
    for (size_t i = 0; i < stubs->dirs.count && is_arch_name(arch); i++) {
        mb_auto_free char *path = mb_format("%s/" STUB_PREFIX "%s", stubs->dirs.items[i], arch);
        mb_auto_free char *small = path ? mb_format("%s" SMALL_SUFFIX, path) : NULL;
        if (!small) {
            mb_fail_memory(err);
            return NULL;
        }
        if (mb_is_file(path))
            return !full && mb_is_file(small) ? mb_take(&small) : mb_take(&path);
    }
    fail_missing(stubs, arch, err);
    return NULL;
}

static int read_stub(const struct mb_stubs *stubs, const char *arch, bool full,
                     struct mb_stub *stub, struct mb_error *err)
{
    if (!(stub->arch = strdup(arch)))
        return mb_fail_memory(err);
    if (!(stub->path = find_stub(stubs, arch, full, err)) ||
        mb_read_file(stub->path, MB_MAX_PAYLOAD, &stub->image, err) < 0)
        return -1;
    stub->full = !mb_ends_with(stub->path, SMALL_SUFFIX);
    if (!mb_after(mb_buf_str(&stub->image), "\177ELF"))
        return mb_fail(err, MB_ERR_INPUT, "%s is not an executable; build or install it again",
                       stub->path);
    return 0;
}

static struct mb_stub *load(struct mb_stubs *stubs, const char *arch, bool full,
                            struct mb_error *err)
{
    struct loaded_stub *loaded;

    for (loaded = stubs->loaded; loaded; loaded = loaded->next)
        if (mb_streq(loaded->stub.arch, arch) && loaded->asked_full == full)
            return &loaded->stub;
    if (!(loaded = calloc(1, sizeof *loaded))) {
        mb_fail_memory(err);
        return NULL;
    }
    if (read_stub(stubs, arch, full, &loaded->stub, err) < 0) {
        free_loaded(loaded);
        return NULL;
    }
    loaded->asked_full = full;
    loaded->next = stubs->loaded;
    stubs->loaded = loaded;
    return &loaded->stub;
}

struct mb_stub *mb_stubs_load(struct mb_stubs *stubs, const char *arch, bool full,
                              struct mb_error *err)
{
    struct mb_stub *stub = load(stubs, arch, full, err);
    struct mb_error ignored;

    while (!stub && err->code == MB_ERR_NOT_FOUND && (arch = mb_arch_plainer(arch)))
        stub = load(stubs, arch, full, &ignored);
    return stub;
}

const unsigned char *mb_stub_digest(struct mb_stub *stub)
{
    SHA2_CTX context;

    if (!stub->has_digest) {
        SHA256Init(&context);
        SHA256Update(&context, (const uint8_t *)stub->image.data, stub->image.len);
        SHA256Final(stub->digest, &context);
        stub->has_digest = true;
    }
    return stub->digest;
}

char *mb_stubs_local_path(const struct mb_stubs *stubs, struct mb_error *err)
{
    struct utsname self;

    if (uname(&self) < 0) {
        mb_fail_errno(err, "cannot tell this machine's CPU");
        return NULL;
    }
    return find_stub(stubs, mb_arch_of_host(self.machine, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__),
                     true, err);
}

const json_t *mb_stubs_modules(struct mb_stubs *stubs, struct mb_error *err)
{
    if (!stubs->modules)
        stubs->modules = mb_json_parse((const char *)modules_json, sizeof modules_json - 1, err);
    return stubs->modules;
}

bool mb_native_goes_by(const json_t *entry, const char *name)
{
    return mb_json_lists(json_object_get(entry, "aliases"), name) ||
           mb_streq(mb_json_get_string(entry, "name"), name);
}

/* Each line is a bracket or a comma, and one module, whose names come before its summary. */
static json_t *parse_module(const char *name)
{
    struct mb_error ignored;

    for (const char *line = (const char *)modules_json; *line != ']';
         line = strchr(line, '\n') + 1) {
        size_t len = strcspn(line, "\n");
        const char *summary = strstr(line, "\"summary\"");

        if (!memmem(line, (size_t)(summary - line), name, strlen(name)))
            continue;
        json_auto_t *entry = mb_json_parse(line + 1, len - 1, &ignored);
        if (!entry || mb_native_goes_by(entry, name))
            return mb_take(&entry);
    }
    return json_null();
}

const json_t *mb_stubs_module(struct mb_stubs *stubs, const char *name)
{
    if (!name)
        return NULL;

    json_t *entry = json_object_get(stubs->by_name, name);
    if (!entry && mb_json_set(stubs->by_name, name, entry = parse_module(name)) < 0)
        return NULL;
    return json_is_object(entry) ? entry : NULL;
}
