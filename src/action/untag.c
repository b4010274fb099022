/* From ansible-core 2.19 on, a module wraps warnings, errors and tagged values in objects that have
 * an __ansible_type. Programs that read our results see the plain shape under every version. */
#include "action/result.h"

#include "base/text.h"

static json_t *plain(json_t *value, json_t *notices);

static json_t *member_or_null(const json_t *object, const char *key)
{
    json_t *member = json_object_get(object, key);

    return member ? member : json_null();
}

static json_t *deprecation(json_t *message, const json_t *details)
{
    return json_pack("{s:O, s:O, s:O, s:O}", "msg", message, "version",
                     member_or_null(details, "version"), "date", member_or_null(details, "date"),
                     "collection_name",
                     member_or_null(json_object_get(details, "deprecator"), "resolved_name"));
}

static const json_t *cause_of(const json_t *event)
{
    return json_object_get(json_object_get(event, "chain"), "event");
}

/* One member of an error and of each of its causes, joined. */
static json_t *join_chain(const json_t *summary, const char *key, const char *separator)
{
    mb_auto_buf struct mb_buf text = {0};

    for (const json_t *event = json_object_get(summary, "event"); event; event = cause_of(event)) {
        const char *part = mb_json_get_string(event, key);
        if (part && *part && !mb_ends_with(mb_buf_str(&text), part))
            mb_buf_printf(&text, "%s%s", text.len ? separator : "", part);
    }
    return mb_json_from_buf(&text);
}

static json_t *plain_tagged(json_t *value, json_t *notices)
{
    const json_t *tags = json_object_get(value, "tags");

    for (size_t i = 0; i < json_array_size(tags); i++) {
        const json_t *tag = json_array_get(tags, i);
        if (mb_streq(mb_json_get_string(tag, "__ansible_type"), "Deprecated") &&
            json_array_append_new(notices, deprecation(member_or_null(tag, "msg"), tag)) < 0)
            return NULL;
    }
    return plain(json_object_get(value, "value"), notices);
}

static int make_members_plain(json_t *container, json_t *notices)
{
    const char *key;
    json_t *member;
    size_t index;

    json_object_foreach(container, key, member)
        if (json_object_iter_set_new(container, json_object_key_to_iter(key),
                                     plain(member, notices)) < 0)
            return -1;
    json_array_foreach(container, index, member)
        if (json_array_set_new(container, index, plain(member, notices)) < 0)
            return -1;
    return 0;
}

/* A notice has a traceback only if display_traceback asked for one. */
static json_t *notice_text(const json_t *summary)
{
    const json_t *event = json_object_get(summary, "event");
    const char *message = mb_json_get_string(event, "msg");
    const char *traceback = mb_json_get_string(event, "formatted_traceback");

    return message && traceback ? mb_json_format("%s\n%s", message, traceback)
                                : json_incref(member_or_null(event, "msg"));
}

/* A new reference. Deprecations that tags carry are added to `notices`. */
static json_t *plain(json_t *value, json_t *notices)
{
    const char *type = mb_json_get_string(value, "__ansible_type");
    json_auto_t *message = type ? notice_text(value) : NULL;

    if (mb_streq(type, "WarningSummary"))
        return json_incref(message);
    if (mb_streq(type, "DeprecationSummary"))
        return deprecation(message, value);
    if (mb_streq(type, "ErrorSummary"))
        return join_chain(value, "formatted_traceback", "\n");
    if (type && json_object_get(value, "value"))
        return plain_tagged(value, notices);
    if (type && json_object_get(value, "iso8601"))
        return json_incref(json_object_get(value, "iso8601"));
    return make_members_plain(value, notices) < 0 ? NULL : json_incref(value);
}

int mb_result_untag(json_t *result)
{
    const json_t *error = json_object_get(result, "exception");
    bool summarised = mb_streq(mb_json_get_string(error, "__ansible_type"), "ErrorSummary");
    json_auto_t *notices = json_array();

    /* A crash has its message only in the summary. */
    if (summarised && !json_object_get(result, "msg") &&
        mb_json_set(result, "msg", join_chain(error, "msg", ": ")) < 0)
        return -1;
    if (!notices || make_members_plain(result, notices) < 0)
        return -1;
    if (summarised && !mb_json_truthy(json_object_get(result, "exception")))
        json_object_del(result, "exception");
    if (json_array_size(notices) == 0)
        return 0;
    json_t *known = json_object_get(result, "deprecations");
    return json_is_array(known) ? json_array_extend(known, notices)
                                : mb_json_set(result, "deprecations", json_incref(notices));
}
