/* Builds values from libyaml's events. */
#include "data/yaml_internal.h"

#include "base/limits.h"
#include "base/text.h"
#include "data/loader.h"

#define STANDARD_TAG "tag:yaml.org,2002:"

struct reader {
    yaml_parser_t parser;
    yaml_event_t event; /* the one being looked at */
    struct mb_yaml_source source;
    json_t *name;
    json_t *anchors; /* name: [value, values, bytes, depth], the last three as in `struct size` */
    struct size {
        size_t values, bytes, depth;
    } size; /* of the document so far, with aliases expanded */
    struct mb_origins *origins;
    struct mb_error *err;
};

/* Where a node sits. */
struct context {
    size_t depth;
    bool unsafe;
};

/* A mapping or list being read. `lines` is NULL unless origins are wanted. */
struct container {
    json_t *value, *lines;
    json_t *merged; /* what a mapping's << keys brought */
};

static json_t *read_node(struct reader *in, struct context context);

static unsigned current_line(const struct reader *in)
{
    return (unsigned)in->event.start_mark.line + 1;
}

static int place_error(const struct reader *in, size_t line)
{
    return mb_fail_within(in->err, "%s:%zu", json_string_value(in->name), line);
}

#define refuse(in, ...) (mb_fail((in)->err, __VA_ARGS__), place_error(in, current_line(in)))

static int advance(struct reader *in)
{
    yaml_event_delete(&in->event);
    if (yaml_parser_parse(&in->parser, &in->event))
        return 0;
    if (in->parser.error == YAML_MEMORY_ERROR)
        return mb_fail_memory(in->err);
    return place_error(in, mb_yaml_explain(&in->parser, in->source.text, in->source.len, in->err));
}

static int account(struct reader *in, struct size more)
{
    in->size.values += more.values;
    in->size.bytes += more.bytes;
    if (more.depth > in->size.depth)
        in->size.depth = more.depth;
    if (in->size.depth > MB_MAX_DEPTH)
        return refuse(in, MB_ERR_LIMIT, "nested deeper than the limit of %d", MB_MAX_DEPTH);
    if (in->size.values > MB_MAX_VALUES || in->size.bytes > MB_MAX_YAML_EXPANDED)
        return refuse(in, MB_ERR_LIMIT,
                      "past the limit of %d values or %zu MB of text, with aliases expanded",
                      MB_MAX_VALUES, MB_MAX_YAML_EXPANDED / MB_MIB);
    return 0;
}

static json_t *literal_if_unsafe(struct reader *in, json_t *value, struct context context)
{
    return context.unsafe ? mb_allocated(mb_json_as_literal(value), in->err) : json_incref(value);
}

static json_t *read_alias(struct reader *in, struct context context)
{
    const char *name = (const char *)in->event.data.alias.anchor;
    json_int_t values, bytes, depth;
    json_t *value;

    if (json_unpack(json_object_get(in->anchors, name), "[oIII]", &value, &values, &bytes,
                    &depth)) {
        refuse(in, MB_ERR_INPUT, "the alias *%s has no complete anchor before it", name);
        return NULL;
    }
    if (account(in, (struct size){(size_t)values, (size_t)bytes, context.depth + (size_t)depth}) <
        0)
        return NULL;
    return literal_if_unsafe(in, value, context);
}

static json_t *read_scalar(struct reader *in, const char *type, struct context context)
{
    const char *text = (const char *)in->event.data.scalar.value;
    size_t len = in->event.data.scalar.length;
    bool plain = in->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;

    if (account(in, (struct size){.values = 1, .bytes = len}) < 0)
        return NULL;
    json_auto_t *value = !type && plain ? mb_yaml_resolve(text, len, in->err)
                                        : mb_yaml_convert(type ? type : "str", text, len, in->err);
    if (!value) {
        place_error(in, current_line(in));
        return NULL;
    }
    return literal_if_unsafe(in, value, context);
}

static int read_element(struct reader *in, struct container *list, struct context context)
{
    if (list->lines && json_array_append_new(list->lines, json_integer(current_line(in))) < 0)
        return mb_fail_memory(in->err);
    json_t *value = read_node(in, context);
    if (!value)
        return -1;
    return json_array_append_new(list->value, value) < 0 ? mb_fail_memory(in->err) : 0;
}

static int merge_one(struct reader *in, struct container *mapping, json_t *source)
{
    const char *key;
    json_t *member;
    int failed = 0;

    if (!json_is_object(source))
        return refuse(in, MB_ERR_INPUT, "<< takes a mapping or a list of mappings, not %s",
                      mb_json_kind(source));
    if (!mapping->merged && !(mapping->merged = json_object()))
        return mb_fail_memory(in->err);
    json_object_foreach(source, key, member) {
        unsigned line = mapping->lines ? mb_origin_of_member(in->origins, source, key).line : 0;
        failed |= mb_json_set(mapping->merged, key, json_incref(member));
        if (line && !json_object_get(mapping->value, key))
            failed |= mb_json_set(mapping->lines, key, json_integer(line));
    }
    return failed ? mb_fail_memory(in->err) : 0;
}

static int read_merge(struct reader *in, struct container *mapping, struct context context)
{
    json_auto_t *sources = advance(in) < 0 ? NULL : read_node(in, context);

    if (!sources)
        return -1;
    if (!json_is_array(sources))
        return merge_one(in, mapping, sources);
    for (size_t i = json_array_size(sources); i > 0; i--) /* the first has the last word */
        if (merge_one(in, mapping, json_array_get(sources, i - 1)) < 0)
            return -1;
    return 0;
}

static bool at_merge_key(const struct reader *in)
{
    return in->event.type == YAML_SCALAR_EVENT && in->event.data.scalar.plain_implicit &&
           mb_streq((const char *)in->event.data.scalar.value, "<<");
}

static int report_duplicate(struct reader *in, const char *key)
{
    struct mb_data_loader *loader = in->source.loader;

    if (!loader || loader->duplicate_keys == MB_DUPLICATES_IGNORE)
        return 0;
    bool is_error = loader->duplicate_keys == MB_DUPLICATES_ERROR;
    refuse(in, MB_ERR_INPUT, "duplicate dict key '%.100s'%s", mb_json_key_text(key),
           is_error ? "" : "; the last value is used");
    if (is_error)
        return -1;
    mb_data_loader_warn(loader, in->err->message);
    return 0;
}

static int read_member(struct reader *in, struct container *mapping, struct context context)
{
    mb_auto_buf struct mb_buf key = {0};
    unsigned line = current_line(in);

    if (at_merge_key(in))
        return read_merge(in, mapping, context);
    json_auto_t *name = read_node(in, context);
    if (!name)
        return -1;
    if (json_is_object(name) || json_is_array(name))
        return refuse(in, MB_ERR_INPUT,
                      "a key cannot be %s; a value that starts with {{ must be in quotes",
                      mb_json_kind(name));
    if (mb_json_encrypted_place(name))
        return refuse(in, MB_ERR_INPUT, "a key cannot be a !vault");
    mb_json_add_key(&key, name);
    if (json_object_get(mapping->value, mb_buf_str(&key)) &&
        report_duplicate(in, mb_buf_str(&key)) < 0)
        return -1;
    json_t *value = advance(in) < 0 ? NULL : read_node(in, context);
    if (!value)
        return -1;
    if (mb_json_set(mapping->value, mb_buf_str(&key), value) < 0 || key.failed ||
        (mapping->lines && mb_json_set(mapping->lines, mb_buf_str(&key), json_integer(line)) < 0))
        return mb_fail_memory(in->err);
    return 0;
}

static int fill_container(struct reader *in, struct container *container, struct context context)
{
    bool mapping = json_is_object(container->value);
    unsigned line = current_line(in);

    context.depth++;
    if (account(in, (struct size){.values = 1, .depth = context.depth}) < 0 || advance(in) < 0)
        return -1;
    while (in->event.type != (mapping ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT))
        if ((mapping ? read_member : read_element)(in, container, context) < 0 || advance(in) < 0)
            return -1;
    if (container->merged) {
        if (json_object_update(container->merged, container->value) < 0)
            return mb_fail_memory(in->err);
        json_decref(container->value);
        container->value = mb_take(&container->merged);
    }
    if (in->origins &&
        mb_origins_record(in->origins, container->value, in->name, line, container->lines) < 0)
        return mb_fail_memory(in->err);
    return 0;
}

static json_t *read_container(struct reader *in, const char *type, struct context context)
{
    bool mapping = in->event.type == YAML_MAPPING_START_EVENT;
    json_t *(*make)(void) = mapping ? json_object : json_array;
    struct container container = {.value = make(), .lines = in->origins ? make() : NULL};
    int status;

    if (type && !mb_streq(type, mapping ? "map" : "seq"))
        status = refuse(in, MB_ERR_UNSUPPORTED, "the tag !!%s is not supported here", type);
    else if (!container.value || (in->origins && !container.lines))
        status = mb_fail_memory(in->err);
    else
        status = fill_container(in, &container, context);
    if (status < 0)
        json_decref(mb_take(&container.value));
    json_decref(container.lines);
    json_decref(container.merged);
    return container.value;
}

static json_t *read_encrypted(struct reader *in)
{
    if (!in->source.loader || in->event.type != YAML_SCALAR_EVENT) {
        refuse(in, MB_ERR_UNSUPPORTED, "!vault cannot be used here");
        return NULL;
    }
    if (account(in, (struct size){.values = 1, .bytes = in->event.data.scalar.length}) < 0)
        return NULL;

    mb_auto_free char *place = mb_format("%s:%u", in->source.name, current_line(in));
    const char *vault = (const char *)in->event.data.scalar.value;
    return mb_allocated(place ? mb_json_encrypted(vault, place) : NULL, in->err);
}

static json_t *read_tagged(struct reader *in, const char *tag, struct context context)
{
    const char *type = tag ? mb_after(tag, STANDARD_TAG) : NULL;

    if (mb_streq(tag, "!unsafe")) {
        context.unsafe = true;
    } else if (mb_streq(tag, "!vault") || mb_streq(tag, "!vault-encrypted")) {
        return read_encrypted(in);
    } else if (tag && !type && !mb_streq(tag, "!")) {
        refuse(in, MB_ERR_INPUT, "unknown tag %s; text that starts with ! must be in quotes", tag);
        return NULL;
    }
    return (in->event.type == YAML_SCALAR_EVENT ? read_scalar : read_container)(in, type, context);
}

static json_t *read_anchored(struct reader *in, const char *anchor, const char *tag,
                             struct context context)
{
    mb_auto_free char *name = strdup(anchor); /* the event will be gone */
    struct size before = in->size;

    in->size.depth = context.depth;
    json_t *value = read_tagged(in, tag, context);
    if (!value)
        return NULL;
    json_t *entry = json_pack("[OIII]", value, (json_int_t)(in->size.values - before.values),
                              (json_int_t)(in->size.bytes - before.bytes),
                              (json_int_t)(in->size.depth - context.depth));
    if (before.depth > in->size.depth)
        in->size.depth = before.depth;
    if (mb_json_set(in->anchors, name, entry) < 0) {
        mb_fail_memory(in->err);
        json_decref(mb_take(&value));
    }
    return value;
}

/* Reads the node that the current event starts, and stops on its last event. */
static json_t *read_node(struct reader *in, struct context context)
{
    const yaml_event_t *event = &in->event;
    const yaml_char_t *anchor, *tag;

    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(in, context);
    if (event->type == YAML_SCALAR_EVENT) {
        anchor = event->data.scalar.anchor;
        tag = event->data.scalar.tag;
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        anchor = event->data.mapping_start.anchor;
        tag = event->data.mapping_start.tag;
    } else {
        anchor = event->data.sequence_start.anchor;
        tag = event->data.sequence_start.tag;
    }
    return anchor ? read_anchored(in, (const char *)anchor, (const char *)tag, context)
                  : read_tagged(in, (const char *)tag, context);
}

/* Steps over an event that says nothing: the start of the stream, or the end of a document. */
static int step_over(struct reader *in)
{
    return advance(in) < 0 ? -1 : advance(in);
}

static json_t *read_stream(struct reader *in)
{
    if (step_over(in) < 0)
        return NULL;
    if (in->event.type == YAML_STREAM_END_EVENT)
        return json_null();
    json_auto_t *value = advance(in) < 0 ? NULL : read_node(in, (struct context){0});
    if (!value || step_over(in) < 0)
        return NULL;
    if (in->event.type != YAML_STREAM_END_EVENT) {
        refuse(in, MB_ERR_INPUT, "a second document starts here; a file may hold only one");
        return NULL;
    }
    return json_incref(value);
}

/* Holds the stream to the limits without building it, and gives JSON null. */
static json_t *measure_stream(struct reader *in)
{
    for (size_t depth = 0; advance(in) == 0;) {
        yaml_event_type_t type = in->event.type;
        bool starts = type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        depth += starts;
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        if (type == YAML_STREAM_END_EVENT)
            return json_null();
        if (account(in, (struct size){starts || type == YAML_SCALAR_EVENT, .depth = depth}) < 0)
            break;
    }
    return NULL;
}

static json_t *run_parser(json_t *(*pass)(struct reader *in), struct mb_yaml_source source,
                          struct mb_origins *origins, struct mb_error *err)
{
    json_auto_t *file = mb_json_string(source.name), *anchors = json_object();
    struct reader in = {
        .source = source, .name = file, .anchors = anchors, .origins = origins, .err = err};

    if (!file || !anchors || !yaml_parser_initialize(&in.parser))
        return mb_fail_memory_null(err);
    yaml_parser_set_input_string(&in.parser, (const unsigned char *)source.text, source.len);
    json_t *value = pass(&in);
    yaml_event_delete(&in.event);
    yaml_parser_delete(&in.parser);
    return value;
}

json_t *mb_yaml_build(struct mb_yaml_source source, struct mb_origins *origins,
                      struct mb_error *err)
{
    /* With their origins, as many values as the limit allows can take gigabytes. */
    if (origins && source.len > MB_MAX_VALUES && !run_parser(measure_stream, source, NULL, err))
        return NULL;
    return run_parser(read_stream, source, origins, err);
}
