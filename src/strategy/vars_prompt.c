#include "strategy/vars_prompt.h"

#include "action/ask.h"
#include "template/template.h"

#include <math.h>

#define mb_auto_secret __attribute__((cleanup(mb_buf_wipe)))

static bool flag(const json_t *entry, const char *name, bool fallback)
{
    mb_json_to_bool(json_object_get(entry, name), &fallback);
    return fallback;
}

static void word_question(const json_t *entry, struct mb_buf *question)
{
    const json_t *prompt = json_object_get(entry, "prompt");
    const json_t *fallback = json_object_get(entry, "default");

    mb_json_add_str(question, prompt ? prompt : json_object_get(entry, "name"));
    if (fallback && !json_is_null(fallback)) {
        mb_buf_add_str(question, " [");
        mb_json_add_str(question, fallback);
        mb_buf_add_char(question, ']');
    }
    mb_buf_add_str(question, ": ");
}

static mb_waits int ask(struct mb_run *run, const json_t *entry, struct mb_buf *answer,
                        struct mb_error *err)
{
    mb_auto_buf struct mb_buf question = {0};
    unsigned how = flag(entry, "private", true) ? MB_PROMPT_SECRET : 0;

    mb_buf_add_str(&question, "confirm ");
    size_t plain = question.len;
    word_question(entry, &question);
    if (mb_buf_check(&question, err) < 0)
        return -1;
    for (;; mb_buf_wipe(answer)) {
        mb_auto_secret struct mb_buf again = {0};

        if (mb_ask_user(run->options->runtime, question.data + plain, how, INFINITY, answer, err) <
            0)
            return -1;
        if (!flag(entry, "confirm", false))
            return 0;
        if (mb_ask_user(run->options->runtime, question.data, how, INFINITY, &again, err) < 0)
            return -1;
        if (mb_streq(mb_buf_str(answer), mb_buf_str(&again)))
            return 0;
        mb_log(run->options->log, MB_LOG_WARNING, NULL, "the two values differ");
    }
}

static mb_waits json_t *hash(struct mb_run *run, json_t *entry, const struct mb_buf *answer,
                             struct mb_error *err)
{
    json_auto_t *source =
        mb_json_string("{{ answer | password_hash(entry.encrypt, entry.get('salt'), "
                       "salt_size=entry.get('salt_size')) }}");
    mb_auto_scope struct mb_scope *scope = mb_scope_new(run->options->templar);

    mb_scope_set(scope, "answer", mb_json_from_buf(answer));
    mb_scope_set(scope, "entry", json_incref(entry));
    return source ? mb_template(scope, source, err) : mb_fail_memory_null(err);
}

static mb_waits json_t *get_value(struct mb_run *run, json_t *entry, struct mb_error *err)
{
    const json_t *fallback = json_object_get(entry, "default");
    bool can_ask = mb_can_ask(run->options->runtime);
    mb_auto_secret struct mb_buf answer = {0};

    mb_run_emit(run, prompt, entry);
    if (!can_ask)
        mb_log(run->options->log, MB_LOG_WARNING, NULL,
               "there is no terminal, so '%s' is not asked for; -e can give it",
               mb_json_get_string(entry, "name"));
    else if (ask(run, entry, &answer, err) < 0)
        return NULL;
    if (answer.len == 0 && (!can_ask || (fallback && !json_is_null(fallback))))
        mb_json_add_str(&answer, fallback ? fallback : json_null());
    if (mb_json_truthy(json_object_get(entry, "encrypt")))
        return hash(run, entry, &answer, err);
    return mb_allocated(flag(entry, "unsafe", false)
                            ? mb_json_literal(mb_buf_str(&answer), answer.len)
                            : mb_json_from_buf(&answer),
                        err);
}

mb_waits int mb_ask_for_vars(struct mb_run *run, const struct mb_node *play, struct mb_error *err)
{
    json_t *entries = mb_node_own(play, MB_KW_VARS_PROMPT);

    for (size_t i = 0; i < mb_listed_count(entries); i++) {
        json_auto_t *entry =
            mb_evaluate_without_host(run->vars, play, mb_listed_get(entries, i), err);
        const char *name = mb_json_get_string(entry, "name");
        json_t *value;

        if (name && json_object_get(run->options->extra_vars, name))
            continue;
        if (!entry || !(value = get_value(run, entry, err))) {
            mb_fail_within(err, "in 'vars_prompt'");
            return mb_node_blame(play, err);
        }
        if (mb_json_set(play->play->answers, name, value) < 0)
            return mb_fail_memory(err);
    }
    return 0;
}
