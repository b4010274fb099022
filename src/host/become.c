#include "host/become.h"

#include "base/shell.h"
#include "base/text.h"
#include "host/script.h"
#include "host/target.h"

#include <stdio.h>

#define DEFAULT_TIMEOUT 30

/* sudo-rs wraps this in words of its own, so it is looked for anywhere in the output. */
#define SUDO_PROMPT "password-%s:"

#define OPTIONS_WITH_VALUES "aCcDghpRrTtUu" /* of sudo and doas */

#define SKIP_TO_LINE "until read -r line || exit; [ \"$line\" = %s ]; do :; done; "

const char *mb_become_name(const struct mb_become *become)
{
    return become->method == MB_BECOME_SUDO ? "sudo"
           : become->method == MB_BECOME_SU ? "su"
                                            : "doas";
}

const char *mb_become_user(const struct mb_become *become)
{
    return become->user ? become->user : "root";
}

const char *mb_become_ordinary_user(const struct mb_become *become)
{
    const char *user = mb_become_user(become);

    return become->method == MB_BECOME_NONE || mb_streq(user, "root") ? NULL : user;
}

unsigned mb_become_timeout(const struct mb_become *become)
{
    return become->timeout ? become->timeout : DEFAULT_TIMEOUT;
}

static void add_word(struct mb_buf *out, const char *word)
{
    mb_buf_add_char(out, ' ');
    mb_shell_quote(out, word);
}

/* Takes the n out of a word such as -HSn, unless it is part of an option's value. */
static void allow_prompt(char *flag)
{
    if (flag[0] != '-' || flag[1] == '-')
        return;
    char *n = memchr(flag, 'n', strcspn(flag, OPTIONS_WITH_VALUES));
    if (n)
        memmove(n, n + 1, strlen(n));
}

/* With a password, the flags lose their order never to prompt. As in Ansible, they are then passed
 * as plain words. */
static int add_flags(struct mb_buf *out, const struct mb_become *become, struct mb_error *err)
{
    mb_auto_strv struct mb_strv words = {0};
    const char *usual = become->method == MB_BECOME_SUDO ? "-H -n" : "";
    const char *flags = become->flags ? become->flags : usual;

    if (mb_shell_split(flags, false, &words, err) < 0)
        return mb_fail_within(err, "become_flags");
    if (!become->password || become->method == MB_BECOME_SU) {
        mb_buf_printf(out, " %s", flags);
        return 0;
    }
    for (size_t i = 0; i < words.count; i++) {
        if (mb_streq(words.items[i], "-n") || mb_streq(words.items[i], "--non-interactive"))
            continue;
        allow_prompt(words.items[i]);
        add_word(out, words.items[i]);
    }
    return 0;
}

static int add_program(struct mb_buf *out, const struct mb_become *become, struct mb_error *err)
{
    mb_auto_strv struct mb_strv words = {0};
    const char *program = become->executable ? become->executable : mb_become_name(become);

    if (mb_shell_split(program, false, &words, err) < 0)
        return mb_fail_within(err, "become_exe");
    if (words.count == 0)
        return mb_fail(err, MB_ERR_INPUT, "become_exe is empty");
    /* The user's own text may start with an assignment, which exec would take for a program. */
    mb_buf_printf(out, "%s%s", become->executable ? "" : "exec ", program);
    return add_flags(out, become, err);
}

/* Adds the shell line that runs `script` as the other user. */
static int add_command(struct mb_buf *out, const struct mb_target *target, const char *mark,
                       const char *script, struct mb_error *err)
{
    const struct mb_become *become = &target->become;
    mb_auto_buf struct mb_buf shell = {0};
    const char *user = mb_become_user(become);

    if (user[0] == '-')
        return mb_fail(err, MB_ERR_INPUT, "the become user '%s' is not a user's name", user);
    const char *line_end = become->password ? strchr(become->password, '\n') : NULL;
    if (line_end && line_end[1])
        return mb_fail(err, MB_ERR_INPUT, "a become password must be one line");
    if (add_program(out, become, err) < 0)
        return -1;
    mb_target_add_command(&shell, target->shell, script);

    if (become->method == MB_BECOME_SU) {
        add_word(out, user);
        add_word(out, "-c");
        add_word(out, mb_buf_str(&shell));
    } else {
        if (become->method == MB_BECOME_SUDO)
            mb_buf_printf(out, " -S -p " SUDO_PROMPT, mark);
        else if (!become->password)
            add_word(out, "-n");
        add_word(out, "-u");
        add_word(out, user);
        mb_buf_printf(out, " %s", mb_buf_str(&shell));
    }
    return shell.failed ? mb_fail_memory(err) : mb_buf_check(out, err);
}

/* Only sudo's prompt can be told for sure. If other words were taken for one, the password is still
 * on stdin, where the new shell would run it. */
bool mb_become_skips_to_mark(const struct mb_become *become)
{
    return become->password && (become->method == MB_BECOME_SU || become->method == MB_BECOME_DOAS);
}

int mb_become_line(struct mb_buf *out, const struct mb_target *target, const char *mark,
                   bool terminal, struct mb_error *err)
{
    mb_auto_buf struct mb_buf inner = {0};
    mb_auto_buf struct mb_buf command = {0};
    mb_auto_buf struct mb_buf wrapped = {0};

    mb_buf_printf(&inner, "%secho; echo %s became; ", terminal ? "stty raw -echo; " : "", mark);
    if (mb_become_skips_to_mark(&target->become))
        mb_buf_printf(&inner, SKIP_TO_LINE, mark);
    mb_buf_add_str(&inner, terminal ? MB_START_SHELL_QUIETLY : MB_START_SHELL);
    if (mb_buf_check(&inner, err) < 0 || add_command(&command, target, mark, inner.data, err) < 0)
        return -1;
    if (target->shell)
        mb_target_add_command(&wrapped, target->shell, command.data);

    mb_buf_printf(out, "{ echo; echo %s becoming; exec ", mark);
    mb_target_add_command(out, NULL, mb_buf_str(target->shell ? &wrapped : &command));
    mb_buf_add_str(out, "; }\n");
    return wrapped.failed ? mb_fail_memory(err) : mb_buf_check(out, err);
}

bool mb_become_needs_terminal(const struct mb_become *become)
{
    return become->method == MB_BECOME_DOAS && become->password;
}

/* su and doas word their own prompt, in any language: an unfinished line that ends in a colon. But
 * so does the first piece of a complaint, which starts with the program's name. */
static bool ends_in_prompt(const struct mb_become *become, const char *said)
{
    const char *newline = strrchr(said, '\n'), *line = newline ? newline + 1 : said;
    const char *after_name = mb_after(line, mb_become_name(become));

    if (after_name && *after_name == ':')
        return false;
    return mb_ends_with(line, ": ") || mb_ends_with(line, ":") || mb_ends_with(line, "： ") ||
           mb_ends_with(line, "：");
}

bool mb_become_is_asking(const struct mb_become *become, const char *mark, const char *said)
{
    char prompt[sizeof SUDO_PROMPT + MB_TOKEN_SIZE];

    if (become->method != MB_BECOME_SUDO)
        return ends_in_prompt(become, said);
    snprintf(prompt, sizeof prompt, SUDO_PROMPT, mark);
    return strstr(said, prompt) != NULL;
}

static bool missed_password(const char *said)
{
    return strstr(said, "password is required") || strcasestr(said, "authentication required") ||
           strstr(said, "authentication is required") || strstr(said, "Authorization required");
}

/* The complaint may be in any language, so only what is known to be another cause rules it out. */
bool mb_become_may_miss_terminal(const char *said, int status)
{
    return status == 1 && !missed_password(said);
}

const char *mb_become_why_asking(const struct mb_become *become)
{
    return become->password ? "the password is wrong"
                            : "it needs a password; give one with -K or ansible_become_password";
}

const char *mb_become_why_ended(const struct mb_become *become, const char *said,
                                bool password_sent)
{
    if ((!become->password && missed_password(said)) ||
        (password_sent && strcasestr(said, "authentication fail")))
        return mb_become_why_asking(become);
    return *said ? "" : "it ended without a word";
}
