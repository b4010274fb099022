/* From a module to a bundle. A file is compressed once, however many bundles hold it. */
#include "payload/bundle_internal.h"

#include "base/limits.h"
#include "base/text.h"
#include "module/closure.h"
#include "payload/contents.h"

#include <stdio.h>

struct mb_packer {
    struct mb_finder *finder;
    struct mb_deflater *deflater;
    struct mb_table bundles, members, cores, contents;
};

/* One file as it lies in a zip. */
struct member {
    struct mb_chunk chunk;
    bool sealed; /* members of the core need no digest of their own */
    struct mb_zip_entry entry;
    struct mb_buf made; /* the contents, if no source holds them */
    char name[];
};

/* A bundle under construction. */
struct build {
    struct mb_packer *packer;
    bool deflate;
    struct mb_bundle_whole *whole;
    struct member **members; /* one for each file */
    size_t core_count;
    uint64_t unpacked;
};

static void destroy_member(void *item)
{
    struct member *member = item;

    mb_buf_free(&member->chunk.bytes);
    mb_buf_free(&member->made);
    free(member);
}

static void destroy_bundle(void *item)
{
    struct mb_bundle_whole *whole = item;

    json_decref(whole->public.manifest);
    free(whole->public.files);
    free(whole->public.chunks);
    free(whole->entries);
    mb_table_free(&whole->directories, mb_chunk_destroy);
    free(whole);
}

struct mb_packer *mb_packer_new(struct mb_finder *finder, struct mb_error *err)
{
    struct mb_packer *packer = calloc(1, sizeof *packer);

    if (packer && (packer->deflater = mb_deflater_new())) {
        packer->finder = finder;
        return packer;
    }
    free(packer);
    mb_fail_memory(err);
    return NULL;
}

void mb_packer_free(struct mb_packer *packer)
{
    if (!packer)
        return;
    mb_table_free(&packer->bundles, destroy_bundle);
    mb_table_free(&packer->cores, mb_chunk_destroy);
    mb_table_free(&packer->members, destroy_member);
    mb_table_free(&packer->contents, mb_contents_free);
    mb_deflater_free(packer->deflater);
    free(packer);
}

/* `text` lasts as long as the packer, so its address identifies it. */
static struct member *member_for(struct build *build, const char *name, const char *text,
                                 size_t len, struct mb_error *err)
{
    mb_auto_free char *key = mb_format("%d %p %s", build->deflate, (const void *)text, name);
    struct member *member = key ? mb_table_get(&build->packer->members, key) : NULL;

    if (member)
        return member;
    if (key && (member = calloc(1, sizeof *member + strlen(name) + 1))) {
        memcpy(member->name, name, strlen(name) + 1);
        member->entry = (struct mb_zip_entry){.name = member->name,
                                              .executable = mb_after(name, "module/") != NULL};
        mb_zip_add_member(&member->chunk.bytes, &member->entry, text, len,
                          build->deflate ? build->packer->deflater : NULL);
        if (member->chunk.bytes.failed)
            destroy_member(mb_take(&member));
    }
    return mb_table_adopt(&build->packer->members, key, member, destroy_member, err);
}

static struct member *add_file(struct build *build, const char *name, const char *path,
                               const char *text, size_t len, struct mb_error *err)
{
    struct mb_bundle *bundle = &build->whole->public;
    size_t at = bundle->file_count;

    if ((build->unpacked += len) > MB_MAX_UNPACKED - MB_MAX_ARGS) {
        mb_fail(err, MB_ERR_LIMIT, "its files are larger than the limit of %s",
                mb_size_text(MB_MAX_UNPACKED - MB_MAX_ARGS));
        return NULL;
    }
    if (!mb_grow(&bundle->files, at, sizeof *bundle->files) ||
        !mb_grow(&build->whole->entries, at, sizeof *build->whole->entries) ||
        !mb_grow(&build->members, at, sizeof(struct member *))) {
        mb_fail_memory(err);
        return NULL;
    }
    struct member *member = member_for(build, name, text, len, err);
    if (!member)
        return NULL;
    bundle->files[at] =
        (struct mb_bundle_file){member->name, path, text, len, at < build->core_count};
    build->whole->entries[at] = member->entry;
    build->members[at] = member;
    bundle->file_count++;
    return member;
}

static int add_chunk(struct mb_bundle *bundle, const struct mb_chunk *chunk, struct mb_error *err)
{
    if (!mb_grow(&bundle->chunks, bundle->chunk_count, sizeof(struct mb_chunk *)))
        return mb_fail_memory(err);
    bundle->chunks[bundle->chunk_count++] = chunk;
    bundle->size += chunk->bytes.len;
    return 0;
}

/* The first members, joined: one chunk for all the bundles that start with them. */
static const struct mb_chunk *core_chunk(struct build *build, struct mb_error *err)
{
    mb_auto_buf struct mb_buf key = {0};

    mb_add_hex(&key, build->members, build->core_count * sizeof(struct member *));
    if (mb_buf_check(&key, err) < 0)
        return NULL;
    struct mb_chunk *core = mb_table_get(&build->packer->cores, key.data);
    if (core)
        return core;
    core = calloc(1, sizeof *core);
    for (size_t i = 0; core && i < build->core_count; i++) {
        const struct mb_buf *bytes = &build->members[i]->chunk.bytes;
        mb_buf_add(&core->bytes, bytes->data, bytes->len);
    }
    if (core && mb_chunk_seal(core, err) < 0)
        mb_chunk_destroy(mb_take(&core));
    return mb_table_adopt(&build->packer->cores, key.data, core, mb_chunk_destroy, err);
}

static int add_manifest(struct build *build, const struct mb_chunk *core, struct mb_error *err)
{
    struct mb_bundle *bundle = &build->whole->public;
    mb_auto_buf struct mb_buf digest = {0}, text = {0};

    mb_add_hex(&digest, core->digest, sizeof core->digest);
    if (bundle->style == MB_STYLE_PYTHON &&
        mb_json_set(bundle->manifest, "core", mb_json_from_buf(&digest)) < 0)
        return mb_fail_memory(err);
    mb_manifest_write(&text, bundle->manifest);
    if (mb_buf_check(&text, err) < 0)
        return -1;
    struct member *member = add_file(build, MB_MANIFEST, NULL, text.data, text.len, err);
    if (!member)
        return -1;
    member->made = text;
    text = (struct mb_buf){0};
    return 0;
}

static int finish(struct build *build, struct mb_error *err)
{
    struct mb_bundle *bundle = &build->whole->public;
    const struct mb_chunk *core = core_chunk(build, err);

    if (!core || add_manifest(build, core, err) < 0 || add_chunk(bundle, core, err) < 0)
        return -1;
    for (size_t i = build->core_count; i < bundle->file_count; i++) {
        struct member *member = build->members[i];
        if ((!member->sealed && mb_chunk_seal(&member->chunk, err) < 0) ||
            add_chunk(bundle, &member->chunk, err) < 0)
            return -1;
        member->sealed = true;
    }
    return 0;
}

static int add_python(struct build *build, const struct mb_module *module, struct mb_error *err)
{
    json_t *manifest = build->whole->public.manifest;
    struct mb_closure closure = {0};

    if (mb_closure_of(build->packer->finder, module, &closure, err) < 0)
        return -1;
    mb_auto_free const struct mb_py_module **py_modules = closure.py_modules;
    build->core_count += closure.core_count;
    for (size_t i = 0; i < closure.count; i++)
        if (!add_file(build, py_modules[i]->file, py_modules[i]->source->path,
                      py_modules[i]->source->text.data, py_modules[i]->source->text.len, err))
            return -1;
    const char *python_min = mb_finder_installation(build->packer->finder, err)->python_min;
    int failed = mb_json_set(manifest, "file", mb_json_string(py_modules[closure.count - 1]->file));
    failed |= mb_json_set(manifest, "fqn", mb_json_string(module->fqn));
    failed |= mb_json_set(manifest, "python_min", mb_json_string(python_min));
    return failed ? mb_fail_memory(err) : 0;
}

static int add_program(struct build *build, const struct mb_module *module, struct mb_error *err)
{
    json_t *manifest = build->whole->public.manifest;
    mb_auto_free char *file = mb_format("module/%s", module->short_name);
    mb_auto_strv struct mb_strv words = {0};
    bool script = module->style != MB_STYLE_BINARY;

    if (script && mb_read_shebang(&module->source->text, module->source->path, &words, err) < 0)
        return -1;
    if (!file || mb_json_set(manifest, "file", mb_json_string(file)) < 0 ||
        (script && mb_json_set(manifest, "interpreter", mb_json_from_strv(&words)) < 0))
        return mb_fail_memory(err);
    return add_file(build, file, module->path, module->source->text.data, module->source->text.len,
                    err)
               ? 0
               : -1;
}

static json_t *start_manifest(struct mb_packer *packer, const struct mb_module *module)
{
    struct mb_error ignored;
    const struct mb_installation *ansible = mb_finder_installation(packer->finder, &ignored);
    json_auto_t *manifest = json_object();
    int failed = mb_json_set(manifest, "format", json_integer(MB_PAYLOAD_FORMAT));

    failed |= mb_json_set(manifest, "name", mb_json_string(module->name));
    failed |= mb_json_set(manifest, "style", mb_json_string(mb_style_name(module->style)));
    failed |= mb_json_set(manifest, "origin", mb_json_string(module->path));
    failed |=
        mb_json_set(manifest, "ansible_version", mb_json_string(ansible ? ansible->version : NULL));
    failed |= mb_json_set(manifest, "native",
                          mb_json_string(module->builtin ? module->short_name : NULL));
    failed |= mb_json_set(manifest, "file", json_null());
    return failed ? NULL : json_incref(manifest);
}

static int add_main(struct build *build, struct mb_error *err)
{
    size_t len;
    const char *text = mb_payload_main(&len);

    return add_file(build, MB_MAIN, NULL, text, len, err) ? 0 : -1;
}

/* Any helper may have been edited, so all count as the core, which a runner may have imported. */
static int fill_from_contents(struct build *build, const void *source, struct mb_error *err)
{
    const struct mb_contents *contents = source;

    build->whole->public.style = contents->style;
    build->core_count += contents->count ? contents->count - 1 : 0;
    if (!(build->whole->public.manifest = json_copy(contents->manifest)))
        return mb_fail_memory(err);
    if (add_main(build, err) < 0)
        return -1;
    for (size_t i = 0; i < contents->count; i++) {
        const struct mb_code_file *file = &contents->files[i];
        if (!add_file(build, file->name, file->path, mb_buf_str(&file->text), file->text.len, err))
            return -1;
    }
    return finish(build, err);
}

static int fill_from_module(struct build *build, const void *source, struct mb_error *err)
{
    const struct mb_module *module = source;

    build->whole->public.style = module->style;
    if (!(build->whole->public.manifest = start_manifest(build->packer, module)))
        return mb_fail_memory(err);
    if (add_main(build, err) < 0)
        return -1;
    int status = module->style == MB_STYLE_NATIVE   ? 0
                 : module->style == MB_STYLE_PYTHON ? add_python(build, module, err)
                                                    : add_program(build, module, err);
    return status < 0 ? mb_fail_within(err, "cannot pack %s", module->name) : finish(build, err);
}

static struct mb_bundle *bundle_for(struct mb_packer *packer, const char *key,
                                    int (*fill)(struct build *, const void *, struct mb_error *),
                                    const void *source, bool deflate, struct mb_error *err)
{
    struct mb_bundle_whole *whole = mb_table_get(&packer->bundles, key);

    if (whole)
        return &whole->public;
    struct build build = {packer, deflate, calloc(1, sizeof *whole), .core_count = 1};
    if (build.whole && fill(&build, source, err) < 0)
        destroy_bundle(build.whole);
    else
        whole = mb_table_adopt(&packer->bundles, key, build.whole, destroy_bundle, err);
    free(build.members);
    return whole ? &whole->public : NULL;
}

static int check_style(const struct mb_module *module, struct mb_error *err)
{
    if (module->style == MB_STYLE_POWERSHELL)
        return mb_fail(err, MB_ERR_UNSUPPORTED,
                       "%s is a PowerShell module (%s), and modball manages only POSIX hosts",
                       module->name, module->path);
    if (module->style != MB_STYLE_DOCUMENTATION)
        return 0;
    if (!module->path)
        return mb_fail(err, MB_ERR_UNSUPPORTED,
                       "%s is an action plugin, which runs on the controller: it has no module to "
                       "pack",
                       module->name);
    return mb_fail(err, MB_ERR_UNSUPPORTED,
                   "%s is only documentation (%s): its work is done on the controller, so it has "
                   "no module to pack",
                   module->name, module->path);
}

struct mb_bundle *mb_pack_module(struct mb_packer *packer, const struct mb_module *module,
                                 bool deflate, struct mb_error *err)
{
    char key[32];

    snprintf(key, sizeof key, "%d %p", deflate, (const void *)module);
    return check_style(module, err) < 0
               ? NULL
               : bundle_for(packer, key, fill_from_module, module, deflate, err);
}

struct mb_bundle *mb_pack_native(struct mb_packer *packer, const char *name, struct mb_error *err)
{
    mb_auto_free char *full_name = mb_format("ansible.builtin.%s", name);
    struct mb_module module = {
        .name = full_name, .short_name = name, .style = MB_STYLE_NATIVE, .builtin = true};

    if (full_name)
        return bundle_for(packer, full_name, fill_from_module, &module, true, err);
    mb_fail_memory(err);
    return NULL;
}

const struct mb_contents *mb_packer_open(struct mb_packer *packer, const char *path,
                                         struct mb_error *err)
{
    struct mb_contents *contents = mb_table_get(&packer->contents, path);

    if (contents || !(contents = mb_contents_read(path, err)))
        return contents;
    return mb_table_adopt(&packer->contents, path, contents, mb_contents_free, err);
}

const struct mb_contents *mb_packer_adopt(struct mb_packer *packer, struct mb_contents *contents,
                                          struct mb_error *err)
{
    char key[32];

    snprintf(key, sizeof key, "%p", (void *)contents);
    return contents ? mb_table_adopt(&packer->contents, key, contents, mb_contents_free, err)
                    : NULL;
}

struct mb_bundle *mb_pack_contents(struct mb_packer *packer, const struct mb_contents *contents,
                                   bool deflate, struct mb_error *err)
{
    char key[32];

    snprintf(key, sizeof key, "%d %p", deflate, (const void *)contents);
    return bundle_for(packer, key, fill_from_contents, contents, deflate, err);
}
