/* The text of ansible.cfg, in the dialect of Python's configparser. */
#include "config/internal.h"

#include "base/file.h"
#include "base/text.h"
#include "data/python_literal.h"

#include <ctype.h>

struct parser {
    struct mb_config *config;
    const char *path;
    const char *dir;
    const char *section;
    /* The entry being read, whose value goes on over lines that are indented further. */
    const char *key;
    size_t key_line, key_indent;
    struct mb_buf value;
};

/* In Ansible a # after a value is part of it, which makes any boolean false. */
static int drop_hash_comment(const struct mb_setting_spec *spec, char *value, struct mb_error *err)
{
    char *hash = strchr(value, '#');
    bool truth;

    if (!hash || spec->type < MB_TYPE_BOOL || spec->type > MB_TYPE_SIZE)
        return 0;
    *hash = '\0';
    mb_python_strip(value);
    if (spec->type == MB_TYPE_BOOL && mb_parse_bool(value, &truth) && truth)
        return mb_fail(err, MB_ERR_INPUT,
                       "Ansible reads this as false, since # starts no comment after a value; "
                       "start the comment with ; or give it a line of its own");
    return 0;
}

static int offer_entry(struct parser *parser, size_t index, size_t alias, struct mb_error *err)
{
    const struct mb_setting_spec *spec = &mb_settings[index];
    struct mb_config_offer offer = {.origin = MB_FROM_FILE, .alias = alias, .dir = parser->dir};

    if (!parser->value.len || parser->config->values[index].origin > MB_FROM_FILE)
        return 0;
    char *value = mb_python_strip(parser->value.data);
    if (drop_hash_comment(spec, value, err) < 0)
        return -1;
    offer.text = spec->type >= MB_TYPE_LIST ? value : mb_config_unquote(value);
    return mb_config_offer(parser->config, index, &offer, err);
}

static int note_unhonoured(struct parser *parser, struct mb_error *err)
{
    mb_auto_free char *place = mb_format("%s:%zu", parser->path, parser->key_line);
    mb_auto_free char *key = mb_format("%s.%s", parser->section, parser->key);

    if (!place || !key)
        return mb_fail_memory(err);
    mb_config_note_unhonoured_key(parser->config, place, key, mb_buf_str(&parser->value));
    return 0;
}

static int apply_entry(struct parser *parser, struct mb_error *err)
{
    struct mb_suggestion suggestion = {.typed = parser->key};
    bool ours = mb_streq(parser->section, "modball");

    for (size_t index = 0; index < mb_settings_count; index++) {
        const char *const *keys = mb_settings[index].keys;
        for (size_t alias = 0; keys && keys[alias]; alias++) {
            const char *dot = strchr(keys[alias], '.');
            bool in_section = mb_after(keys[alias], parser->section) == dot;
            bool named = mb_streq(dot + 1, parser->key);
            if (in_section && named)
                return offer_entry(parser, index, alias, err);
            if (in_section && ours)
                mb_suggest(&suggestion, dot + 1);
            if (named && mb_streq(parser->section, "DEFAULT"))
                return mb_fail(err, MB_ERR_UNSUPPORTED,
                               "[DEFAULT] is not supported; put this under [%.*s]",
                               (int)(dot - keys[alias]), keys[alias]);
        }
    }
    if (!ours)
        return note_unhonoured(parser, err);
    if (*suggestion.best)
        return mb_fail(err, MB_ERR_INPUT, "no such setting; did you mean %s?", suggestion.best);
    return mb_fail(err, MB_ERR_INPUT, "no such setting; modball(1) lists them");
}

static int finish_entry(struct parser *parser, struct mb_error *err)
{
    if (!parser->key)
        return 0;
    if (mb_buf_check(&parser->value, err) < 0 || apply_entry(parser, err) < 0)
        return mb_fail_within(err, "%s:%zu: %s", parser->path, parser->key_line, parser->key);
    parser->key = NULL;
    mb_buf_wipe(&parser->value);
    return 0;
}

static char *strip_comment(char *line)
{
    for (char *at = line; (at = strchr(at, ';')); at++) {
        if (at == line || isspace((unsigned char)at[-1])) {
            *at = '\0';
            break;
        }
    }
    line = mb_python_strip(line);
    return *line == '#' ? line + strlen(line) : line;
}

static int parse_line(struct parser *parser, char *raw, size_t number, struct mb_error *err)
{
    char *line = strip_comment(raw);
    size_t indent = (size_t)(line - raw);

    if (!*line)
        return 0;
    if (parser->key && indent > parser->key_indent) {
        mb_buf_printf(&parser->value, "\n%s", line);
        return 0;
    }
    if (finish_entry(parser, err) < 0)
        return -1;

    char *end = *line == '[' ? strchr(line, ']') : strpbrk(line, "=:");
    if (!end || end == line)
        return mb_fail(err, MB_ERR_INPUT, "%s:%zu: expected [section] or key = value", parser->path,
                       number);
    *end = '\0';
    if (*line == '[') {
        parser->section = line + 1;
        return 0;
    }
    if (!parser->section)
        return mb_fail(err, MB_ERR_INPUT, "%s:%zu: a section such as [defaults] must come first",
                       parser->path, number);
    mb_lower(line);
    parser->key = mb_python_strip(line);
    parser->key_line = number;
    parser->key_indent = indent;
    mb_buf_add_str(&parser->value, mb_python_strip(end + 1));
    return 0;
}

int mb_config_parse(struct mb_config *config, char *text, const char *path, struct mb_error *err)
{
    mb_auto_free char *dir = mb_dirname(path);
    struct parser parser = {.config = config, .path = path, .dir = dir};
    int status = dir ? 0 : mb_fail_memory(err);

    for (size_t number = 1; status == 0 && text; number++)
        status = parse_line(&parser, strsep(&text, "\n"), number, err);
    if (status == 0)
        status = finish_entry(&parser, err);
    mb_buf_wipe(&parser.value);
    return status;
}
