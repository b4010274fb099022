/* All the text that the stub parses, but for what other targets cover: frames, JSON, zips and
 * Ansible's wrapper. The input stands for each argument, and for every file on the host.
 */
#include "fuzz/fuzz.h"
#include "fuzz/stand_ins.h"

#include "base/shell.h"
#include "native/accounts.h"
#include "native/child.h"
#include "native/facts/facts.h"
#include "native/mode.h"
#include "native/spec.h"
#include "native/wildcard.h"
#include "payload/styles.h"
#include "runner/names.h"

static struct mb_buf input;

static void try_files(const char *text)
{
    static void (*const collectors[])(json_t *) = {
        facts_distribution, facts_dns,         facts_hardware,     facts_network, facts_platform,
        facts_selinux,      facts_service_mgr, facts_ssh_pub_keys, facts_user,    facts_virtual,
    };
    json_auto_t *facts = json_object();
    uint32_t id;

    for (size_t i = 0; i < MB_COUNT(collectors); i++)
        collectors[i](facts);
    json_decref(facts_parse_local(text));
    account_id(GROUPS, "root", &id);
}

static void try_arguments(const char *text)
{
    json_auto_t *spec = mb_json_string(text);
    mode_t mode = S_IFDIR | 0644;

    mode_apply(spec, 022, &mode);
    if ((mode & ~MODE_BITS) != S_IFDIR)
        abort();
    for (enum option_type type = OPTION_STR; type <= OPTION_RAW; type++)
        json_decref(spec_default(&(struct native_option){.type = type, .fallback = text}));
    wildcard_matches(text, text + strlen(text) / 2);
    path_expand(text);
}

/* Words that are joined for a shell must split into the same words again. */
static void try_command(const char *text)
{
    mb_auto_strv struct mb_strv words = {0};
    struct mb_error ignored;

    if (mb_shell_split(text, false, &words, &ignored) < 0 || !words.count)
        return;
    char **again = child_split(child_join(words.items));
    for (size_t i = 0; i < words.count; i++)
        if (!mb_streq(again[i], words.items[i]))
            abort();
    if (again[words.count])
        abort();
}

/* The first line is a module's arguments, and the whole a script with markers. */
static void try_styles(const char *text)
{
    mb_auto_buf struct mb_buf out = {0};
    struct mb_error ignored;
    json_auto_t *args = mb_json_parse(text, strcspn(text, "\n"), &ignored);

    if (!json_is_object(args))
        return;
    styles_add_pairs(&out, args);
    styles_paste(&out, &input, args);
}

static void try_names(const char *text)
{
    mb_auto_buf struct mb_buf root = {0};

    names_expand_root(&root, text);
    if (names_tagged_pid(text) < 0) /* kill() would take it for a group */
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t mark = pool_mark();

    mb_buf_add(&input, data, size);
    fuzz_every_file = &input;
    task.result = json_object();
    const char *text = mb_buf_str(&input);
    try_files(text);
    try_arguments(text);
    try_command(text);
    try_styles(text);
    try_names(text);
    json_decref(mb_take(&task.result));
    mb_buf_free(&input);
    pool_release(mark);
    return 0;
}
