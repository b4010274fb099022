/* The command lines that enter a container, one for each tool. */
#include "transport/transport.h"

#include "base/shell.h"
#include "base/text.h"

/* What a part of a command line makes of its `text` and the value of its `variable`. */
enum form {
    WORD,     /* the value, or else the text */
    WORDS,    /* the value, split as a shell would */
    OPTION,   /* the text and the value, if there is a value */
    IF_TRUE,  /* the text, if the value is true */
    IF_FALSE, /* the text, if the value is false */
    USER,     /* like OPTION, and the value may be the login's user */
    NAME,     /* the value, or else the host's address */
    INSTANCE, /* a NAME without its domain, after the remote that the variable `text` gives */
    SU,       /* a shell of the login's user, for a tool that takes only numbers */
};

struct part {
    enum form form;
    const char *text, *variable;
};

/* Each line ends with a program that takes -c and a command. */
struct mb_exec_tool {
    const char *name, *collection;
    bool is_client;
    const struct part *parts;
};

/* clang-format off */
#define PARTS(...) ((const struct part[]){__VA_ARGS__, {0}})
#define PLAIN(text) {WORD, text, NULL}

static const struct mb_exec_tool tools[] = {
    {"docker", "community.docker.", true, PARTS(
        PLAIN("docker"),
        {WORDS, NULL, "ansible_docker_extra_args"},
        PLAIN("exec"),
        {USER, "-u", "ansible_docker_user"},
        {OPTION, "--workdir", "ansible_docker_working_dir"},
        {IF_TRUE, "--privileged", "ansible_docker_privileged"},
        PLAIN("-i"),
        {NAME, NULL, "ansible_docker_host"},
        PLAIN("/bin/sh"))},
    {"podman", "containers.podman.", true, PARTS(
        {WORD, "podman", "ansible_podman_executable"},
        {WORDS, NULL, "ansible_podman_extra_args"},
        PLAIN("exec"),
        {USER, "--user", NULL},
        PLAIN("-i"),
        {NAME, NULL, "ansible_podman_host"},
        PLAIN("/bin/sh"))},
    {"kubectl", "kubernetes.core.", true, PARTS(
        PLAIN("kubectl"),
        {OPTION, "-n", "ansible_kubectl_namespace"},
        {OPTION, "--kubeconfig", "ansible_kubectl_kubeconfig"},
        {OPTION, "--context", "ansible_kubectl_context"},
        {OPTION, "--server", "ansible_kubectl_server"},
        {OPTION, "--username", "ansible_kubectl_username"},
        {OPTION, "--password", "ansible_kubectl_password"},
        {OPTION, "--token", "ansible_kubectl_token"},
        {OPTION, "--client-certificate", "ansible_kubectl_client_cert"},
        {OPTION, "--client-key", "ansible_kubectl_client_key"},
        {OPTION, "--certificate-authority", "ansible_kubectl_ca_cert"},
        {IF_FALSE, "--insecure-skip-tls-verify=true", "ansible_kubectl_validate_certs"},
        {WORDS, NULL, "ansible_kubectl_extra_args"},
        PLAIN("exec"), PLAIN("-i"),
        {NAME, NULL, "ansible_kubectl_pod"},
        {OPTION, "-c", "ansible_kubectl_container"},
        PLAIN("--"), PLAIN("/bin/sh"))},
    {"lxd", "community.general.", true, PARTS(
        PLAIN("lxc"),
        {OPTION, "--project", "ansible_lxd_project"},
        PLAIN("exec"),
        {INSTANCE, "ansible_lxd_remote", "ansible_lxd_host"},
        PLAIN("--"),
        {SU, "/bin/su", NULL})},
    {"incus", "community.general.", true, PARTS(
        PLAIN("incus"),
        {OPTION, "--project", "ansible_incus_project"},
        PLAIN("exec"),
        {INSTANCE, "ansible_incus_remote", "ansible_incus_host"},
        PLAIN("--"),
        {SU, "/bin/su", NULL})},
    {"chroot", "community.general.", false, PARTS(
        {WORD, "chroot", "ansible_chroot_exe"},
        {NAME, NULL, NULL},
        PLAIN("/bin/sh"))},
};
/* clang-format on */

const struct mb_exec_tool *mb_exec_tool_find(const char *name)
{
    for (size_t i = 0; i < MB_COUNT(tools); i++) {
        const char *within = mb_after(name, tools[i].collection);
        if (mb_streq(within ? within : name, tools[i].name))
            return &tools[i];
    }
    return NULL;
}

struct builder {
    struct mb_endpoint *endpoint;
    const struct mb_exec_variables *variables;
    struct mb_strv words;
    struct mb_error *err;
};

static const char *value_of(const struct builder *builder, const char *variable)
{
    return variable ? builder->variables->get(builder->variables->context, variable) : NULL;
}

static void add_option(struct builder *builder, const char *flag, const char *value)
{
    if (!value)
        return;
    mb_strv_add(&builder->words, flag);
    mb_strv_add(&builder->words, value);
}

static int add_flag(struct builder *builder, const struct part *part, const char *value)
{
    bool truth;

    if (!mb_parse_bool(value, &truth))
        return mb_fail(builder->err, MB_ERR_INPUT, "%s: '%s' is not a boolean; use true or false",
                       part->variable, value);
    if (truth == (part->form == IF_TRUE))
        mb_strv_add(&builder->words, part->text);
    return 0;
}

/* Takes over `word`. */
static int add_operand(struct builder *builder, char *word)
{
    mb_auto_free char *owned = word;

    if (word && *word == '-')
        return mb_fail(builder->err, MB_ERR_INPUT,
                       "the name '%s' would pass for an option; check the inventory", word);
    mb_strv_adopt(&builder->words, mb_take(&owned));
    return 0;
}

static int add_instance(struct builder *builder, const struct part *part, const char *name)
{
    const char *remote = value_of(builder, part->text);

    return add_operand(
        builder, mb_format("%s:%.*s", remote ? remote : "local", (int)strcspn(name, "."), name));
}

static int add_su(struct builder *builder, const struct part *part)
{
    const char *user = builder->endpoint->user;
    bool is_root = !user || mb_streq(user, "root");

    mb_strv_add(&builder->words, is_root ? "/bin/sh" : part->text);
    return is_root ? 0 : add_operand(builder, strdup(user));
}

static int add_part(struct builder *builder, const struct part *part)
{
    struct mb_endpoint *endpoint = builder->endpoint;
    const char *value = value_of(builder, part->variable);

    switch (part->form) {
    case WORD:
        mb_strv_add(&builder->words, value ? value : part->text);
        break;
    case WORDS:
        if (value && mb_shell_split(value, false, &builder->words, builder->err) < 0)
            return mb_fail_within(builder->err, "%s", part->variable);
        break;
    case OPTION:
        add_option(builder, part->text, value);
        break;
    case IF_TRUE:
    case IF_FALSE:
        return value ? add_flag(builder, part, value) : 0;
    case USER:
        endpoint->user = value ? value : endpoint->user;
        add_option(builder, part->text, endpoint->user);
        break;
    case NAME:
        return add_operand(builder, strdup(value ? value : endpoint->address));
    case INSTANCE:
        return add_instance(builder, part, value ? value : endpoint->address);
    case SU:
        return add_su(builder, part);
    }
    return 0;
}

char *mb_exec_tool_line(const struct mb_exec_tool *tool, struct mb_endpoint *endpoint,
                        const struct mb_exec_variables *variables, struct mb_error *err)
{
    struct builder builder = {endpoint, variables, .err = err};
    mb_auto_buf struct mb_buf line = {0};
    int status = 0;

    endpoint->exec_is_client = tool->is_client;
    for (const struct part *part = tool->parts; status == 0 && (part->form || part->text); part++)
        status = add_part(&builder, part);
    mb_shell_join(&line, builder.words.items);
    line.failed |= builder.words.failed;
    mb_strv_free(&builder.words);
    return status < 0 || mb_buf_check(&line, err) < 0 ? NULL : mb_buf_take(&line);
}
