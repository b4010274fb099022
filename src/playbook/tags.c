#include "playbook/tags.h"

#include "config/config.h"
#include "template/template.h"

bool mb_tags_need_scope(const struct mb_node *task)
{
    for (; task; task = mb_node_above(task)) {
        const json_t *tags = mb_node_own(task, MB_KW_TAGS);

        if (tags && mb_has_template(tags))
            return true;
    }
    return false;
}

static int add_tags(json_t *value, struct mb_strv *tags, struct mb_error *err)
{
    mb_auto_strv struct mb_strv words = {0};

    if (mb_json_is_string(value))
        mb_strv_split(&words, json_string_value(value), ",");
    else
        mb_read_names(value, &words);
    for (size_t i = 0; i < words.count; i++)
        mb_strv_add(tags, mb_trim(words.items[i]));
    return mb_strv_check(&words, err);
}

static mb_waits int add_evaluated_tags(json_t *written, const struct mb_scope *scope,
                                       struct mb_strv *tags, struct mb_error *err)
{
    json_auto_t *value = mb_template(scope, written, err);

    if (!value)
        return mb_fail_within(err, "in 'tags'");
    return mb_template_omitted(scope, value) ? 0 : add_tags(value, tags, err);
}

static bool overlap(const struct mb_strv *tags, const struct mb_strv *asked)
{
    for (size_t i = 0; i < tags->count; i++)
        if (mb_strv_has(asked, tags->items[i]))
            return true;
    return tags->count == 0 && mb_strv_has(asked, "untagged");
}

static bool wanted(const struct mb_strv *tags, const struct mb_strv *asked)
{
    if (mb_strv_has(tags, "always") || overlap(tags, asked))
        return true;
    if (mb_strv_has(tags, "never"))
        return false;
    return asked->count == 0 || mb_strv_has(asked, "all") ||
           (tags->count > 0 && mb_strv_has(asked, "tagged"));
}

static bool unwanted(const struct mb_strv *tags, const struct mb_strv *skipped)
{
    if (mb_strv_has(skipped, "all"))
        return !mb_strv_has(tags, "always") || mb_strv_has(skipped, "always");
    return overlap(tags, skipped) || (tags->count > 0 && mb_strv_has(skipped, "tagged"));
}

mb_waits int mb_tags_of(const struct mb_node *task, const struct mb_scope *scope,
                        struct mb_strv *tags, struct mb_error *err)
{
    for (; task; task = mb_node_above(task)) {
        json_t *written = mb_node_own(task, MB_KW_TAGS);

        if (written && (scope ? add_evaluated_tags(written, scope, tags, err)
                              : add_tags(written, tags, err)) < 0)
            return -1;
    }
    return mb_strv_check(tags, err);
}

bool mb_tags_wanted(const struct mb_config *config, const struct mb_strv *tags)
{
    return wanted(tags, mb_config_list(config, MB_CFG_TAGS)) &&
           !unwanted(tags, mb_config_list(config, MB_CFG_SKIP_TAGS));
}

int mb_tags_select(const struct mb_config *config, const struct mb_node *task, struct mb_error *err)
{
    mb_auto_strv struct mb_strv tags = {0};

    if (task->is_handler)
        return 1;
    /* With no scope, this does not wait. */
    return mb_tags_of(task, NULL, &tags, err) < 0 ? -1 : mb_tags_wanted(config, &tags);
}
