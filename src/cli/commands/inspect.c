#include "base/limits.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/remote.h"
#include "cli/terminal/output.h"
#include "payload/packer.h"
#include "payload/reader.h"

#define MAX_HEAD_SHOWN 256

/* What makes the file executable: its first lines, or "stub". */
static json_t *describe_head(const struct mb_reader *reader)
{
    const char *head = reader->file.data;
    size_t len = reader->ansiballz ? strcspn(head, "\n") : reader->zip.head_size;

    if (!mb_after(head, "#!"))
        return mb_json_string(mb_after(head, "\177ELF") ? "stub" : NULL);
    len -= len > 0 && head[len - 1] == '\n';
    return mb_json_bytes(head, len < MAX_HEAD_SHOWN ? len : MAX_HEAD_SHOWN);
}

/* The members that the file really holds. Reads each, so that any damage shows. */
static json_t *list_members(const struct mb_reader *reader, struct mb_error *err)
{
    json_auto_t *list = json_array();

    for (size_t i = 0; i < reader->zip.count - reader->gained; i++) {
        const struct mb_zip_member *member = &reader->zip.members[i];
        mb_auto_buf struct mb_buf contents = {0};
        if (mb_zip_read(member, &contents, err) < 0)
            return NULL;
        json_t *entry =
            json_pack("{so sI sI}", "name", mb_json_string(member->name), "size",
                      (json_int_t)member->size, "packed_size", (json_int_t)member->packed_size);
        if (json_array_append_new(list, entry) < 0) {
            mb_fail_memory(err);
            return NULL;
        }
    }
    return json_incref(list);
}

/* The module's arguments; JSON null if the payload has none. */
static json_t *read_args(const struct mb_reader *reader, struct mb_error *err)
{
    const struct mb_zip_member *member = mb_zip_find(&reader->zip, MB_ARGS);
    mb_auto_buf struct mb_buf text = {0};

    if (!member)
        return json_null();
    if (member->size > MB_MAX_ARGS) {
        mb_fail(err, MB_ERR_LIMIT, "args is larger than the limit of %s",
                mb_size_text(MB_MAX_ARGS));
        return NULL;
    }
    if (mb_zip_read(member, &text, err) < 0)
        return NULL;
    json_auto_t *document = mb_json_parse(mb_buf_str(&text), text.len, err);
    json_t *args = json_object_get(document, "ANSIBLE_MODULE_ARGS");
    if (!document)
        mb_fail_within(err, "cannot read args as JSON (explode writes it out as it is)");
    else if (!args)
        mb_fail(err, MB_ERR_INPUT, "args has no ANSIBLE_MODULE_ARGS");
    return json_incref(args);
}

static json_t *describe(const struct mb_reader *reader, struct mb_error *err)
{
    json_auto_t *members = list_members(reader, err);
    json_auto_t *args = members ? read_args(reader, err) : NULL;

    if (!args)
        return NULL;
    json_t *report = json_pack("{ss ss sI so sO sO sO}", "event", "payload", "packed_by",
                               reader->ansiballz ? "ansible" : "modball", "size",
                               (json_int_t)reader->file.len, "head", describe_head(reader),
                               "manifest", reader->manifest, "args", args, "members", members);
    if (!report)
        mb_fail_memory(err);
    return report;
}

static void add_field(struct mb_buf *out, const char *label, const json_t *value)
{
    if (!value || json_is_null(value))
        return;
    mb_buf_printf(out, "%-13s", label);
    mb_json_add_str(out, value);
    mb_buf_add_char(out, '\n');
}

static void add_report(struct mb_buf *out, const json_t *report)
{
    static const char *const fields[][2] = {
        {"module", "name"},
        {"style", "style"},
        {"origin", "origin"},
        {"file", "file"},
        {"ansible", "ansible_version"},
        {"needs python", "python_min"},
        {"interpreter", "interpreter"},
    };
    const json_t *manifest = json_object_get(report, "manifest");
    const json_t *args = json_object_get(report, "args"), *member;
    size_t i;

    for (i = 0; i < MB_COUNT(fields); i++)
        add_field(out, fields[i][0], json_object_get(manifest, fields[i][1]));
    add_field(out, "packed by", json_object_get(report, "packed_by"));
    if (mb_streq(mb_json_get_string(report, "packed_by"), "modball"))
        add_field(out, "format", json_object_get(manifest, "format"));
    add_field(out, "head", json_object_get(report, "head"));
    add_field(out, "bytes", json_object_get(report, "size"));
    mb_buf_add_str(out, "\nargs: ");
    if (json_is_null(args))
        mb_buf_add_str(out, "none (no_log)");
    else
        mb_json_write(out, args, MB_JSON_INDENT | MB_JSON_UNICODE);
    mb_buf_printf(out, "\n\n%9s %9s  %s\n", "size", "packed", "member");
    json_array_foreach(json_object_get(report, "members"), i, member)
        mb_buf_printf(out, "%9" JSON_INTEGER_FORMAT " %9" JSON_INTEGER_FORMAT "  %s\n",
                      json_integer_value(json_object_get(member, "size")),
                      json_integer_value(json_object_get(member, "packed_size")),
                      json_string_value(json_object_get(member, "name")));
}

static int inspect_main(const struct cli_args *args)
{
    const char *path = args->operands.items[0];
    mb_auto_reader struct mb_reader reader = {0};
    mb_auto_buf struct mb_buf text = {0};
    struct mb_error err;
    int status = cli_open_payload(args, &reader);

    if (status != CLI_EXIT_OK)
        return status;
    json_auto_t *report = describe(&reader, &err);
    if (!report)
        return cli_fail("%s: %s", path, err.message);
    if (cli_has(args, CLI_OPT_JSON)) {
        cli_print_json(report);
        return CLI_EXIT_OK;
    }
    add_report(&text, report);
    if (mb_buf_check(&text, &err) < 0)
        return cli_error(&err);
    cli_print_bytes(CLI_PLAIN, text.data, text.len);
    return CLI_EXIT_OK;
}

const struct cli_command cli_inspect_command = {
    .name = "inspect",
    .bit = CLI_INSPECT,
    .synopsis = "FILE | HOST:PATH [FLAGS]",
    .summary = "check a payload or an AnsiballZ file, and show what it holds",
    .example = "modball inspect stat.modball",
    .min_operands = 1,
    .max_operands = 1,
    .main = inspect_main,
};
