#include "payload/reader.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/shell.h"
#include "base/text.h"
#include "format/ansiballz.h"
#include "format/explode.h"
#include "module/source.h"
#include "payload/bundle_internal.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

int mb_read_shebang(const struct mb_buf *text, const char *path, struct mb_strv *words,
                    struct mb_error *err)
{
    if (text->len &&
        mb_source_shebang(&(struct mb_source){.path = (char *)path, .text = *text}, words, err) < 0)
        return -1;
    if (words->count)
        return 0;
    return mb_fail(err, MB_ERR_INPUT, "%s:1: %s", path,
                   mb_after(mb_buf_str(text), "\xef\xbb\xbf#!")
                       ? "a byte order mark hides the #! line; save the file without one"
                       : "a script must start with a line that names its interpreter, such as "
                         "#!/bin/sh");
}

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
        return mb_fail(err, MB_ERR_LIMIT, MB_MANIFEST " is larger than the limit of %s",
                       mb_size_text(MB_MAX_MANIFEST));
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

/* Adds the members that make a file of Ansible's into a payload. */
static int add_own_members(struct mb_reader *reader, bool can_run, struct mb_error *err)
{
    struct mb_buf *args = &reader->wrapped_args, *manifest = &reader->made_manifest;
    size_t main_len;
    const char *main_text = mb_payload_main(&main_len);

    reader->ansiballz = true;
    mb_manifest_write(manifest, reader->manifest);
    if (!reader->manifest || manifest->failed || args->failed)
        return mb_fail_memory(err);
    if ((can_run && add_stored(reader, MB_MAIN, main_text, main_len, err) < 0) ||
        add_stored(reader, MB_MANIFEST, manifest->data, manifest->len, err) < 0)
        return -1;
    return add_stored(reader, MB_ARGS, args->data, args->len, err);
}

static int read_wrapper(struct mb_reader *reader, struct mb_error *err)
{
    mb_auto_ansiballz struct mb_ansiballz wrapper = {0};
    struct mb_zip *zip = &reader->zip;

    if (mb_ansiballz_parse(&wrapper, reader->file.data, reader->file.len, err) < 0 ||
        mb_ansiballz_zip(&wrapper, &reader->wrapped_zip, err) < 0 ||
        mb_zip_open(zip, mb_buf_str(&reader->wrapped_zip), reader->wrapped_zip.len, err) < 0)
        return -1;
    reader->manifest = manifest_of_wrapper(&wrapper);
    mb_buf_add(&reader->wrapped_args, wrapper.args.data, wrapper.args.len);
    /* Under any other profile, our __main__ would hand the module its arguments wrongly. */
    return add_own_members(reader, mb_streq(wrapper.profile.data, "legacy"), err);
}

static json_t *parse_pairs(const char *text, struct mb_error *err)
{
    mb_auto_strv struct mb_strv words = {0};
    json_auto_t *args = json_object();

    if (mb_shell_split(text, false, &words, err) < 0)
        return NULL;
    for (size_t i = 0; i < words.count; i++) {
        char *equals = strchr(words.items[i], '=');
        if (!equals)
            return mb_fail_null(err, MB_ERR_INPUT, "expected key=value ...");
        *equals = '\0';
        if (mb_json_set(args, words.items[i], mb_json_string(equals + 1)) < 0)
            return mb_fail_memory_null(err);
    }
    return mb_allocated(mb_take(&args), err);
}

/* They are in the style's own form. A JSONARGS script has them within it, and so reads as old. */
static int convert_args(struct mb_reader *reader, enum mb_style style, struct mb_error *err)
{
    const struct mb_buf *text = &reader->args_beside;

    if (style != MB_STYLE_OLD && !text->len)
        return mb_fail(
            err, MB_ERR_NOT_FOUND,
            "Ansible keeps this module's arguments in a file args beside it; copy that too");
    json_t *args = style == MB_STYLE_OLD ? parse_pairs(mb_buf_str(text), err)
                                         : mb_json_parse(text->data, text->len, err);
    if (!args)
        return mb_fail_within(err, "the file args beside it");
    json_auto_t *envelope = mb_json_pack(err, "{so}", "ANSIBLE_MODULE_ARGS", args);
    mb_json_write(&reader->wrapped_args, envelope, MB_JSON_U_ESCAPES);
    return envelope ? 0 : -1;
}

/* Ansible keeps a script or a binary as it is, and `file` is its name less the prefix. */
static int read_program(struct mb_reader *reader, const char *file, enum mb_style style,
                        struct mb_error *err)
{
    mb_auto_free char *name = strndup(file, strcspn(file, "."));
    mb_auto_free char *member = name ? mb_format("module/%s", name) : NULL;
    mb_auto_strv struct mb_strv words = {0};

    if (!member)
        return mb_fail_memory(err);
    if ((style != MB_STYLE_BINARY && mb_read_shebang(&reader->file, file, &words, err) < 0) ||
        convert_args(reader, style, err) < 0 ||
        add_stored(reader, member, reader->file.data, reader->file.len, err) < 0)
        return -1;
    reader->zip.members[0].mode = S_IFREG | S_IRWXU;
    reader->gained--;
    reader->manifest =
        json_pack("{si so ss so so*}", "format", MB_PAYLOAD_FORMAT, "name", mb_json_string(name),
                  "style", mb_style_name(style), "file", mb_json_string(member), "interpreter",
                  words.count ? mb_json_from_strv(&words) : NULL);
    return add_own_members(reader, true, err);
}

int mb_reader_parse(struct mb_reader *reader, const char *path, struct mb_error *err)
{
    const char *data = mb_buf_str(&reader->file);
    const char *program = mb_after(mb_basename(path), MB_ANSIBLE_PREFIX);

    if (mb_zip_open(&reader->zip, data, reader->file.len, err) == 0)
        return read_payload(reader, err);
    if (err->code != MB_ERR_NOT_FOUND)
        return -1;
    if (mb_is_ansiballz(data, reader->file.len))
        return read_wrapper(reader, err);

    enum mb_style style = mb_style_of(data, reader->file.len);
    if (program && *program &&
        (style == MB_STYLE_BINARY ||
         (mb_after(data, "#!") && (style == MB_STYLE_OLD || style == MB_STYLE_WANT_JSON))))
        return read_program(reader, program, style, err);
    if (mb_after(data, "#!") && !memchr(data, '\0', reader->file.len))
        return mb_fail(err, MB_ERR_INPUT,
                       "this is a script, and not a payload; one that Ansible kept is known by its "
                       "name, " MB_ANSIBLE_PREFIX "NAME");
    return mb_fail(err, MB_ERR_INPUT,
                   "this is not a payload or an AnsiballZ file, or its end is missing; pack or "
                   "copy it again");
}

void mb_write_environment(struct mb_buf *out, const json_t *environment)
{
    mb_json_write(out, environment, MB_JSON_INDENT);
    mb_buf_add_char(out, '\n');
}

char *mb_environment_path(const char *path)
{
    return mb_format("%s" MB_ENVIRONMENT_SUFFIX, path);
}

char *mb_args_path(const char *path)
{
    return mb_format("%.*s" MB_ARGS, (int)(mb_basename(path) - path), path);
}

int mb_reader_open(struct mb_reader *reader, const char *path, struct mb_error *err)
{
    mb_auto_free char *args = mb_args_path(path);

    if (!args)
        return mb_fail_memory(err);
    if (mb_read_file(path, MB_MAX_PAYLOAD, &reader->file, err) < 0 ||
        mb_read_environment_beside(path, &reader->environment, err) < 0 ||
        (mb_is_file(args) && access(args, R_OK) == 0 &&
         mb_read_file(args, MB_MAX_ARGS, &reader->args_beside, err) < 0))
        return -1;
    return mb_reader_parse(reader, path, err) < 0 ? mb_fail_within(err, "%s", path) : 0;
}

void mb_reader_close(struct mb_reader *reader)
{
    mb_zip_close(&reader->zip);
    json_decref(mb_take(&reader->manifest));
    mb_buf_free(&reader->file);
    mb_buf_free(&reader->environment);
    mb_buf_free(&reader->args_beside);
    mb_buf_free(&reader->wrapped_zip);
    mb_buf_free(&reader->wrapped_args);
    mb_buf_free(&reader->made_manifest);
}
