#include "transport/openssh/dialogue.h"

#include "base/text.h"

#include <stdio.h>

/* A terminal hands this much over in one piece. A server could word a longer prompt so that its
 * second piece passed for a question of ssh's own. */
#define MAX_QUESTION 2000
/* Each answer restarts the deadline, so a server could otherwise keep a login going for ever. */
#define MAX_PASSWORDS 8
#define SHOWN_OF_USER 30
#define BLANKS " \t\r\n"

void mb_ssh_dialogue_begin(struct mb_ssh_dialogue *dialogue, const struct mb_connection *connection,
                           void (*answered)(void *owner), void *owner)
{
    *dialogue = (struct mb_ssh_dialogue){.connection = connection,
                                         .asker = {.answered = answered, .owner = owner}};
}

void mb_ssh_dialogue_end(struct mb_ssh_dialogue *dialogue)
{
    mb_ask_cancel(&dialogue->asker);
    mb_buf_free(&dialogue->question);
    mb_strv_free(&dialogue->answered);
}

bool mb_ssh_dialogue_hear(struct mb_ssh_dialogue *dialogue, const char *data, size_t len)
{
    struct mb_buf *question = &dialogue->question;

    if (dialogue->asker.question)
        return false;
    mb_buf_add(question, data, len);
    if (question->len > MAX_QUESTION)
        return true;
    /* A question leaves the cursor on its last line. */
    const char *text = mb_buf_str(question), *line = strrchr(text, '\n');
    line = line ? line : text;
    return line[strspn(line, BLANKS)] != '\0';
}

/* The "user@host" that starts "user@host's password:" and "(user@host) Password:". */
struct account {
    char user[128], host[256];
};

static bool find_account(const char *question, struct account *account)
{
    const char *start = question + (*question == '(');
    const char *end = strstr(start, *question == '(' ? ") " : "'s password");
    const char *at = end ? memrchr(start, '@', (size_t)(end - start)) : NULL;

    if (!at)
        return false;
    (void)snprintf(account->user, sizeof account->user, "%.*s", (int)(at - start), start);
    (void)snprintf(account->host, sizeof account->host, "%.*s", (int)(end - at - 1), at + 1);
    return true;
}

/* The host's password is not for a jump host or a ProxyCommand, which a Match line may also name.
 * `account` is NULL for a question that does not say who asks. */
static bool is_destination(const struct mb_ssh_settings *settings, const struct account *account)
{
    bool any_user = settings->undecided && !settings->user_is_chosen;

    if (mb_ssh_is_direct(settings))
        return true;
    if (!account)
        return false;
    /* ssh may cut a long user name short. */
    bool same_user = strlen(account->user) < SHOWN_OF_USER
                         ? mb_streq(settings->user, account->user)
                         : mb_after(settings->user, account->user) != NULL;
    return (any_user || same_user) && (mb_streq(account->host, settings->hostname) ||
                                       mb_streq(account->host, settings->key_name));
}

static enum mb_step find_password(struct mb_ssh_dialogue *dialogue, const char *question,
                                  const char **answer, struct mb_error *err)
{
    const struct mb_connection *connection = dialogue->connection;
    const struct mb_ssh_settings *settings = &connection->ssh->settings;
    struct mb_answers *answers = &connection->transports->ssh->answers;
    struct account account;
    bool named = find_account(question, &account);

    if (mb_strv_has(&dialogue->answered, question) || dialogue->answered.count >= MAX_PASSWORDS)
        return mb_fail(err, MB_ERR_UNREACHABLE, "permission denied: the password was refused");
    if (!is_destination(settings, named ? &account : NULL)) {
        if (!mb_ask(answers, &dialogue->asker, question, MB_ASK_SECRET, answer))
            return MB_STEP_WAITING;
        if (!*answer && !named)
            return mb_fail(err, MB_ERR_UNREACHABLE,
                           "the question \"%s\" may come from a proxy, so it can only be answered "
                           "on a terminal",
                           question);
        if (!*answer)
            return mb_fail(
                err, MB_ERR_UNREACHABLE,
                "the jump host %s wants a password, which can only be typed on a terminal",
                account.host);
    } else if (!(*answer = connection->endpoint.password)) {
        if (!mb_ask_password(answers, &dialogue->asker, named ? account.user : settings->user,
                             answer))
            return MB_STEP_WAITING;
        if (!*answer)
            return mb_fail(err, MB_ERR_UNREACHABLE,
                           "permission denied: no key was accepted, and there is no password; "
                           "give a key with --private-key, or a password with -k");
    }
    mb_strv_add(&dialogue->answered, question);
    return MB_STEP_DONE;
}

static enum mb_step find_passphrase(struct mb_ssh_dialogue *dialogue, const char *quoted,
                                    const char **answer, struct mb_error *err)
{
    const char *end = strrchr(quoted, '\'');
    mb_auto_free char *path = strndup(quoted, end ? (size_t)(end - quoted) : strlen(quoted));

    if (!path)
        return mb_fail_memory(err);
    if (!mb_ask_passphrase(&dialogue->connection->transports->ssh->answers, &dialogue->asker, path,
                           answer))
        return MB_STEP_WAITING;
    /* With no passphrase, ssh goes on to its next key. */
    if (!*answer)
        *answer = "";
    return MB_STEP_DONE;
}

static enum mb_step find_answer(struct mb_ssh_dialogue *dialogue, const char **answer,
                                struct mb_error *err)
{
    const char *text = mb_buf_str(&dialogue->question), *question = text + strspn(text, BLANKS);
    const char *key = mb_after(question, "Enter passphrase for key '");
    bool about_host_key = mb_after(question, "The authenticity of host");
    bool secret = !strstr(question, "(yes/no") && !mb_after(question, "Please type 'yes'");
    unsigned flags = about_host_key ? 0 : MB_ASK_AFRESH | (secret ? MB_ASK_SECRET : 0);

    if (dialogue->question.len > MAX_QUESTION)
        return mb_fail(err, MB_ERR_UNREACHABLE, "ssh asked a question that is too long");
    if (key)
        return find_passphrase(dialogue, key, answer, err);
    if (secret && mb_ssh_is_password_prompt(question))
        return find_password(dialogue, question, answer, err);
    if (!mb_ask(&dialogue->connection->transports->ssh->answers, &dialogue->asker, question, flags,
                answer))
        return MB_STEP_WAITING;
    if (*answer)
        return MB_STEP_DONE;
    if (!about_host_key)
        return mb_fail(err, MB_ERR_UNREACHABLE, "ssh asked \"%s\", and there is nobody to answer",
                       question);
    const char *end = strstr(question, "\nAre you sure");
    return mb_fail(err, MB_ERR_UNREACHABLE,
                   "the host key is unknown; " MB_SSH_TRUST_ADVICE ". %.*s",
                   end ? (int)(end - question) : MAX_QUESTION, question);
}

enum mb_step mb_ssh_dialogue_answer(struct mb_ssh_dialogue *dialogue, struct mb_child *ssh,
                                    struct mb_error *err)
{
    const char *answer = NULL;
    enum mb_step step = find_answer(dialogue, &answer, err);

    if (step == MB_STEP_DONE) {
        mb_buf_truncate(&dialogue->question, 0);
        mb_child_type(ssh, answer);
    }
    return step;
}
