#include "payload/stubs.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

#include <fnmatch.h>
#include <sha2.h>
#include <sys/utsname.h>

#define STUB_PREFIX "modball-stub-"

static const unsigned char modules_json[] = {
#include "stubs/native.json.inc"
};

struct loaded_stub {
    struct mb_stub stub;
    struct loaded_stub *next;
};

struct mb_stubs {
    struct mb_strv dirs;
    struct loaded_stub *loaded;
    json_t *modules;
};

struct mb_stubs *mb_stubs_new(const struct mb_strv *dirs, struct mb_error *err)
{
    struct mb_stubs *stubs = calloc(1, sizeof *stubs);

    if (stubs)
        mb_strv_add_all(&stubs->dirs, dirs);
    if (stubs && !stubs->dirs.failed)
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
    free(stubs);
}

/* The ARCH for a host's `uname -m`: a constant, or `machine` itself. `big_endian` matters only for
 * MIPS, whose name is the same either way. */
static const char *arch_for(const char *machine, bool big_endian)
{
    static const struct {
        const char *pattern, *arch;
    } families[] = {
        {"amd64", "x86_64"},  {"arm64", "aarch64"}, {"armv[78]*l", "armv7"},
        {"armv6*l", "armv6"}, {"armv5*l", "armv5"}, {"i[3-6]86", "i686"},
    };

    if (mb_after(machine, "mips"))
        return big_endian ? "mips" : "mipsel";
    for (size_t i = 0; i < MB_COUNT(families); i++)
        if (fnmatch(families[i].pattern, machine, 0) == 0)
            return families[i].arch;
    return machine;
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
            "there is no stub for %.64s in %s (stubs there: %s); `make stubs` builds x86_64, "
            "aarch64, armv7, mipsel and s390x, and `./configure --host=TRIPLE --enable-stub-only` "
            "any other: see modball-stub(1)",
            arch, mb_buf_str(&places), arches.count ? mb_buf_str(&present) : "none");
}

static char *find_stub(const struct mb_stubs *stubs, const char *arch, struct mb_error *err)
{
    for (size_t i = 0; i < stubs->dirs.count && is_arch_name(arch); i++) {
        char *path = mb_format("%s/" STUB_PREFIX "%s", stubs->dirs.items[i], arch);
        if (!path) {
            mb_fail_memory(err);
            return NULL;
        }
        if (mb_is_file(path))
            return path;
        free(path);
    }
    fail_missing(stubs, arch, err);
    return NULL;
}

static int read_stub(const struct mb_stubs *stubs, const char *arch, struct mb_stub *stub,
                     struct mb_error *err)
{
    if (!(stub->arch = strdup(arch)))
        return mb_fail_memory(err);
    if (!(stub->path = find_stub(stubs, arch, err)) ||
        mb_read_file(stub->path, MB_MAX_PAYLOAD, &stub->image, err) < 0)
        return -1;
    if (!mb_after(mb_buf_str(&stub->image), "\177ELF"))
        return mb_fail(err, MB_ERR_INPUT, "%s is not an executable; build or install it again",
                       stub->path);
    return 0;
}

struct mb_stub *mb_stubs_load(struct mb_stubs *stubs, const char *arch, struct mb_error *err)
{
    struct loaded_stub *loaded;

    if (!mb_after(arch, "mips")) /* whose one name from uname stands for two */
        arch = arch_for(arch, false);
    for (loaded = stubs->loaded; loaded; loaded = loaded->next)
        if (mb_streq(loaded->stub.arch, arch))
            return &loaded->stub;
    if (!(loaded = calloc(1, sizeof *loaded))) {
        mb_fail_memory(err);
        return NULL;
    }
    if (read_stub(stubs, arch, &loaded->stub, err) < 0) {
        free_loaded(loaded);
        return NULL;
    }
    loaded->next = stubs->loaded;
    stubs->loaded = loaded;
    return &loaded->stub;
}

struct mb_stub *mb_stubs_for_host(struct mb_stubs *stubs, const char *system, const char *machine,
                                  bool big_endian, struct mb_error *err)
{
    if (mb_streq(system, "Linux"))
        return mb_stubs_load(stubs, arch_for(machine, big_endian), err);
    mb_fail(err, MB_ERR_NOT_FOUND, "there is no stub for %.64s: stubs run only on Linux", system);
    return NULL;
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
    return find_stub(stubs, arch_for(self.machine, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__), err);
}

const json_t *mb_stubs_modules(struct mb_stubs *stubs, struct mb_error *err)
{
    if (!stubs->modules)
        stubs->modules = mb_json_parse((const char *)modules_json, sizeof modules_json - 1, err);
    return stubs->modules;
}
