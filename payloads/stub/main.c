/* The stub's command line. modball-stub(1) describes its uses. */
#include "base/file.h"
#include "base/text.h"
#include "format/zip.h"
#include "native.h"
#include "payload/carry.h"
#include "payload/interpreter.h"
#include "payload/payload.h"
#include "runner/runner.h"
#include "self.h"

#include <stdio.h>
#include <unistd.h>

static const char usage[] =
    "usage: modball-stub PAYLOAD [explode [--force] | execute [--pdb | --wrap COMMAND]]\n"
    "       modball-stub DIR                     run an exploded payload\n"
    "       modball-stub [WRAPPER]               stand in for Ansible's Python\n"
    "       modball-stub --module NAME [FILE]    run a native module on the args in FILE or stdin\n"
    "       modball-stub --describe              list the native modules, as JSON\n"
    "       modball-stub --runner | --carry MARK [--unlink]\n"
    "       modball-stub --help | --version\n";

static int print(const char *text)
{
    return mb_write_all(STDOUT_FILENO, text, strlen(text)) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int refuse_usage(void)
{
    fputs(usage, stderr);
    return EXIT_FAILURE;
}

/* A module to a line, so that the controller need parse only those that it uses. */
static int describe(struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};
    json_auto_t *modules = native_describe();

    for (size_t i = 0; i < json_array_size(modules); i++) {
        mb_buf_add_char(&text, i ? ',' : '[');
        mb_json_write(&text, json_array_get(modules, i), 0);
        mb_buf_add_char(&text, '\n');
    }
    mb_buf_add_str(&text, "]\n");
    return mb_buf_check(&text, err) < 0 ? -1 : print(text.data);
}

/* On a CPU without the FPU that this stub was built for, it must die while its file is still there:
 * that is how the shell tells that it never started, and a plainer stub is then tried. */
static void try_arithmetic(void)
{
    volatile double number = 1;

    number = number / 3;
}

static int serve(const char *self, const char *mark, bool unlink_self)
{
    struct mb_error err = {.message = "cannot find its own file"};

    if (self && runner_serve(self, mark, unlink_self, &err) == 0)
        return EXIT_SUCCESS;
    fprintf(stderr, "modball-stub: %s\n", err.message);
    return EXIT_FAILURE;
}

static int run_option(int count, char **words, const char *self, struct mb_error *err)
{
    bool unlink_self = count == 3 && mb_streq(words[2], "--unlink");

    if (mb_streq(words[0], "--runner") && (count == 2 || unlink_self))
        return serve(self, words[1], unlink_self);
    if (mb_streq(words[0], "--carry") && (count == 2 || unlink_self))
        return unlink_self && (!self || unlink(self) < 0) ? EXIT_FAILURE : carry_serve(words[1]);
    if (mb_streq(words[0], "--module") && (count == 2 || count == 3))
        return payload_run_native(words[1], words[2], err);
    if (mb_streq(words[0], "--describe") && count == 1)
        return describe(err);
    if (mb_streq(words[0], "--version") && count == 1)
        return print("modball-stub " STUB_VERSION "\n");
    return mb_streq(words[0], "--help") ? print(usage) : refuse_usage();
}

/* `words` are the `count` arguments, and NULL. */
static int dispatch(int count, char **words, const char *self, struct mb_error *err)
{
    if (self && (mb_ends_in_zip(self) || self_heads_zip(self)))
        return payload_command(self, words, err);
    if (count == 0 && isatty(STDIN_FILENO))
        return refuse_usage();
    if (count > 0 && mb_after(words[0], "--"))
        return run_option(count, words, self, err);
    if (count > 0 && (mb_is_dir(words[0]) || mb_ends_in_zip(words[0])))
        return payload_command(words[0], words + 1, err);
    return interpreter_run(words, err);
}

int main(int argc, char **argv)
{
    struct mb_error err;

    if (argc < 1)
        return refuse_usage();
    try_arithmetic();
    mb_auto_free char *self = self_find(argv[0]);
    int status = dispatch(argc - 1, argv + 1, self, &err);
    return status < 0 ? payload_report(&err) : status;
}
