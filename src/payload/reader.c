#include "payload/reader.h"

#include "base/file.h"
#include "base/limits.h"
#include "format/ansiballz.h"
#include "payload/bundle_internal.h"

#include <zlib.h>

json_t *mb_manifest_parse(const struct mb_buf *text, struct mb_error *err)
{
    json_auto_t *manifest = mb_json_parse(mb_buf_str(text), text->len, err);
    json_int_t format = json_integer_value(json_object_get(manifest, "format"));

    if (!manifest)
        mb_fail_within(err, MB_MANIFEST);
    else if (format > MB_PAYLOAD_FORMAT)
        mb_fail(err, MB_ERR_UNSUPPORTED,
                "the payload is of format %" JSON_INTEGER_FORMAT
                ", and this modball reads format %d; use a newer one",
                format, MB_PAYLOAD_FORMAT);
    else if (format < 1 || !mb_json_get_string(manifest, "name") ||
             !mb_json_get_string(manifest, "style"))
        mb_fail(err, MB_ERR_INPUT, MB_MANIFEST " lacks a format, a name or a style");
    else
        return json_incref(manifest);
    return NULL;
}

static int read_payload(struct mb_reader *reader, struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};
    const struct mb_zip_member *member = mb_zip_find(&reader->zip, MB_MANIFEST);

    if (!member)
        return mb_fail(err, MB_ERR_INPUT, "it is a zip, but no payload: it has no " MB_MANIFEST);
    if (member->size > MB_MAX_MANIFEST)
        return mb_fail(err, MB_ERR_LIMIT, MB_MANIFEST " is larger than the limit of %zu bytes",
                       MB_MAX_MANIFEST);
    if (mb_zip_read(member, &text, err) < 0)
        return -1;
    return (reader->manifest = mb_manifest_parse(&text, err)) ? 0 : -1;
}

/* `data` must last as long as the zip. */
static int add_stored(struct mb_reader *reader, const char *name, const char *data, size_t len,
                      struct mb_error *err)
{
    struct mb_zip *zip = &reader->zip;
    struct mb_zip_member *members = reallocarray(zip->members, zip->count + 1, sizeof *members);

    if (!members)
        return mb_fail_memory(err);
    zip->members = members;
    reader->gained++;
    members[zip->count] = (struct mb_zip_member){
        .name = strdup(name),
        .crc = (uint32_t)crc32(0, (const Bytef *)data, (uInt)len),
        .size = len,
        .packed = data,
        .packed_size = len,
    };
    return members[zip->count++].name ? 0 : mb_fail_memory(err);
}

static json_t *manifest_of_wrapper(const struct mb_ansiballz *wrapper)
{
    struct mb_error ignored; /* args that do not parse only leave the version unknown */
    json_auto_t *document = mb_json_parse(wrapper->args.data, wrapper->args.len, &ignored);
    const json_t *args = json_object_get(document, "ANSIBLE_MODULE_ARGS");
    const char *name = mb_json_get_string(args, "_ansible_module_name");
    mb_auto_buf struct mb_buf file = {0};
    json_auto_t *manifest = json_object();

    for (const char *at = wrapper->fqn.data; *at; at++)
        mb_buf_add(&file, *at == '.' ? "/" : at, 1);
    mb_buf_add_str(&file, ".py");
    int failed = mb_json_set(manifest, "format", json_integer(MB_PAYLOAD_FORMAT));
    failed |= mb_json_set(manifest, "name", mb_json_string(name ? name : wrapper->fqn.data));
    failed |= mb_json_set(manifest, "style", mb_json_string(mb_style_name(MB_STYLE_PYTHON)));
    failed |= mb_json_set(manifest, "ansible_version",
                          mb_json_string(mb_json_get_string(args, "_ansible_version")));
    failed |= mb_json_set(manifest, "file", mb_json_from_buf(&file));
    failed |= mb_json_set(manifest, "fqn", mb_json_from_buf(&wrapper->fqn));
    return failed ? NULL : json_incref(manifest);
}

static int read_wrapper(struct mb_reader *reader, struct mb_error *err)
{
    mb_auto_ansiballz struct mb_ansiballz wrapper = {0};
    struct mb_buf *args = &reader->wrapped_args, *manifest = &reader->made_manifest;
    struct mb_zip *zip = &reader->zip;

    reader->ansiballz = true;
    if (mb_ansiballz_parse(&wrapper, reader->file.data, reader->file.len, err) < 0 ||
        mb_ansiballz_zip(&wrapper, &reader->wrapped_zip, err) < 0 ||
        mb_zip_open(zip, mb_buf_str(&reader->wrapped_zip), reader->wrapped_zip.len, err) < 0)
        return -1;
    if (!(reader->manifest = manifest_of_wrapper(&wrapper)))
        return mb_fail_memory(err);
    mb_manifest_write(manifest, reader->manifest);
    mb_buf_add(args, wrapper.args.data, wrapper.args.len);
    if (manifest->failed || args->failed)
        return mb_fail_memory(err);

    size_t main_len;
    const char *main_text = mb_payload_main(&main_len);
    /* Under any other profile, our __main__ would hand the module its arguments wrongly. */
    if (mb_streq(wrapper.profile.data, "legacy") &&
        add_stored(reader, MB_MAIN, main_text, main_len, err) < 0)
        return -1;
    if (add_stored(reader, MB_MANIFEST, manifest->data, manifest->len, err) < 0)
        return -1;
    return add_stored(reader, MB_ARGS, args->data, args->len, err);
}

int mb_reader_parse(struct mb_reader *reader, struct mb_error *err)
{
    const char *data = mb_buf_str(&reader->file);

    if (mb_zip_open(&reader->zip, data, reader->file.len, err) == 0)
        return read_payload(reader, err);
    if (err->code != MB_ERR_NOT_FOUND)
        return -1;
    if (mb_is_ansiballz(data, reader->file.len))
        return read_wrapper(reader, err);
    return mb_fail(err, MB_ERR_INPUT,
                   "this is not a payload or an AnsiballZ file, or its end is missing; pack or "
                   "copy it again");
}

int mb_reader_open(struct mb_reader *reader, const char *path, struct mb_error *err)
{
    if (mb_read_file(path, MB_MAX_PAYLOAD, &reader->file, err) < 0)
        return -1;
    return mb_reader_parse(reader, err) < 0 ? mb_fail_within(err, "%s", path) : 0;
}

void mb_reader_close(struct mb_reader *reader)
{
    mb_zip_close(&reader->zip);
    json_decref(mb_take(&reader->manifest));
    mb_buf_free(&reader->file);
    mb_buf_free(&reader->wrapped_zip);
    mb_buf_free(&reader->wrapped_args);
    mb_buf_free(&reader->made_manifest);
}
