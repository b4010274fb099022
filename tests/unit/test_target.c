#include "in_coroutine.h"
#include "unit/suites.h"

#include "action/target.h"
#include "config/config.h"
#include "data/yaml.h"
#include "template/scope.h"

#include <pwd.h>
#include <unistd.h>

/* An ansible.cfg, then the keywords and the variables in YAML. */
struct situation {
    const char *file, *keywords, *variables, *expected;
};

static json_t *parse(const char *yaml)
{
    struct mb_error err;
    json_t *value = mb_yaml_parse(yaml, strlen(yaml), "test", NULL, &err);

    ck_assert_msg(value, "%s", err.message);
    return value;
}

static void describe(struct mb_buf *out, const struct mb_target *target)
{
    static const char *const kinds[] = {"ssh", "libssh2", "openssh", "local", "exec"};
    static const char *const methods[] = {NULL, "sudo", "su", "doas"};
    const struct mb_endpoint *endpoint = &target->endpoint;
    const struct mb_become *become = &target->become;
    const char *const texts[][2] = {
        {"user", endpoint->user},
        {"password", endpoint->password},
        {"key", endpoint->private_key},
        {"args", endpoint->ssh_args},
        {"extra", endpoint->ssh_extra_args},
        {"become", methods[become->method]},
        {"as", become->user},
        {"with", become->password},
        {"exe", become->executable},
        {"flags", become->flags},
        {"tmp", target->remote_tmp},
    };

    mb_buf_printf(out, "%s %s:%u", kinds[endpoint->kind], endpoint->address, endpoint->port);
    for (size_t i = 0; i < MB_COUNT(texts); i++)
        if (texts[i][1])
            mb_buf_printf(out, " %s=%s", texts[i][0], texts[i][1]);
    if (endpoint->skip_host_key_check)
        mb_buf_add_str(out, " unchecked");
    if (!mb_streq(target->interpreter, "auto"))
        mb_buf_printf(out, " python=%s", target->interpreter);
}

struct question {
    const char *host;
    const struct situation *situation;
};

static void resolve(struct mb_scheduler *scheduler, const void *arg)
{
    const struct question *question = arg;
    const struct situation *situation = question->situation;
    struct mb_error err;
    mb_auto_buf struct mb_buf seen = {0};
    mb_auto_free char *file = strdup(situation->file);
    json_auto_t *given = parse(situation->keywords), *variables = parse(situation->variables);
    const struct mb_target_keywords keywords = {
        .connection = json_object_get(given, "connection"),
        .remote_user = json_object_get(given, "remote_user"),
        .port = json_object_get(given, "port"),
        .become = json_object_get(given, "become"),
        .become_user = json_object_get(given, "become_user"),
        .become_method = json_object_get(given, "become_method"),
        .become_flags = json_object_get(given, "become_flags"),
        .become_exe = json_object_get(given, "become_exe"),
    };
    struct mb_config *config = mb_config_new(&err);
    struct mb_templar *templar =
        mb_templar_new(&(struct mb_templar_options){.python.scheduler = scheduler});
    struct mb_scope *scope = mb_scope_new(templar);

    ck_assert_int_eq(mb_config_parse(config, file, "/site/ansible.cfg", &err), 0);
    mb_scope_add(scope, variables, MB_LAYER_SOURCE);
    struct mb_target *target = mb_target_resolve(config, question->host, &keywords, scope, &err);
    mb_scope_free(scope);
    mb_templar_free(templar);
    mb_config_free(config);
    if (target)
        describe(&seen, target);
    mb_target_free(target);
    ck_assert_str_eq(target ? seen.data : err.message, situation->expected);
}

static void check(const char *host, const struct situation *situation)
{
    in_coroutine(resolve, &(struct question){host, situation});
}

static void check_all(const char *host, const struct situation *situations, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check(host, &situations[i]);
}

START_TEST(a_variable_beats_a_keyword_which_beats_a_setting)
{
    static const char file[] = "[defaults]\nremote_user=cfg\nremote_port=1\nprivate_key_file=id";
    static const struct situation situations[] = {
        {"", "", "", "ssh web:0"},
        {file, "", "", "ssh web:1 user=cfg key=/site/id"},
        {file, "{remote_user: task, port: '2'}", "", "ssh web:2 user=task key=/site/id"},
        {file, "{remote_user: task, port: 2}",
         "{ansible_user: var, ansible_port: 3, ansible_private_key_file: /k}",
         "ssh web:3 user=var key=/k"},
        {"", "", "{ansible_ssh_user: b, ansible_user: a, ansible_ssh_host: y, ansible_host: x}",
         "ssh y:0 user=b"},
        {"", "{remote_user: task}", "{ansible_user: '{{ omit }}', ansible_port: null}",
         "ssh web:0 user=task"},
        {"", "", "{ansible_host: '{{ net.ip }}', net: {ip: 10.0.0.1}, ansible_ssh_pass: 1234}",
         "ssh 10.0.0.1:0 password=1234"},
        {"[ssh_connection]\nssh_args=-C\nssh_extra_args=-4\nhost_key_checking=no", "",
         "{ansible_ssh_common_args: -J jump}", "ssh web:0 args=-C extra=-J jump -4 unchecked"},
        {"[defaults]\ninterpreter_python=auto_silent\nremote_tmp=$HOME/t", "", "",
         "ssh web:0 tmp=$HOME/t"},
        {"[defaults]\ninterpreter_python=/a", "", "{ansible_python_interpreter: stub}",
         "ssh web:0 python=stub"},
        {"[defaults]\ntransport=smart", "", "", "ssh web:0"},
        {"", "{connection: ansible.builtin.local}", "{ansible_password: '{{ unused }}'}",
         "local web:0"},
        {"", "{connection: local}", "{ansible_connection: openssh}", "openssh web:0"},
    };

    check_all("web", situations, MB_COUNT(situations));
}

START_TEST(localhost_is_local_until_something_says_how_to_log_in)
{
    static const struct situation situations[] = {
        {"", "", "", "local localhost:0"},
        {"", "", "{ansible_port: 2222}", "ssh localhost:2222"},
        {"", "", "{ansible_host: 10.0.0.1}", "ssh 10.0.0.1:0"},
        {"", "{remote_user: deploy}", "", "ssh localhost:0 user=deploy"},
        {"", "{connection: ssh}", "", "ssh localhost:0"},
    };

    check_all("localhost", situations, MB_COUNT(situations));
}

START_TEST(become_takes_the_method_s_own_settings)
{
    static const char own[] = "[privilege_escalation]\nbecome=yes\nbecome_user=common\n"
                              "[sudo_become_plugin]\nuser=own\nflags=-i";
    static const struct situation situations[] = {
        {"", "{become: true}", "", "ssh web:0 become=sudo as=root"},
        {"", "{become: true}", "{ansible_become: 'false'}", "ssh web:0"},
        {"", "{become_user: db}", "{ansible_become_method: pbrun}", "ssh web:0"},
        {own, "", "", "ssh web:0 become=sudo as=own flags=-i"},
        {own, "{become_user: task}", "", "ssh web:0 become=sudo as=task flags=-i"},
        {own, "{become_method: su, become_exe: /bin/su}",
         "{ansible_sudo_pass: a, ansible_su_pass: b}",
         "ssh web:0 become=su as=common with=b exe=/bin/su"},
        {"", "{become: yes, become_method: community.general.doas, become_flags: -x}",
         "{ansible_become_password: p}", "ssh web:0 become=doas as=root with=p flags=-x"},
        {"", "{become: true, remote_user: root}", "", "ssh web:0 user=root"},
        {"[privilege_escalation]\nbecome_allow_same_user=1", "{become: true, remote_user: root}",
         "", "ssh web:0 user=root become=sudo as=root"},
    };
    mb_auto_free char *self = mb_format("{connection: local, become: true, become_user: %s}",
                                        getpwuid(geteuid())->pw_name);

    check_all("web", situations, MB_COUNT(situations));
    check("web", &(struct situation){"", self, "", "local web:0"});
}

START_TEST(what_is_wrong_or_unsupported_is_named)
{
    static const struct situation situations[] = {
        {"", "", "{ansible_connection: winrm}",
         "ansible_connection: the connection 'winrm' is not supported; "
         "use ssh, libssh2, openssh, local, docker, podman, kubectl, lxd, incus or chroot"},
        {"", "{become: true, become_method: pbrun}", "",
         "become_method: the become method 'pbrun' is not supported; use sudo, su or doas"},
        {"", "", "{ansible_shell_type: powershell}",
         "ansible_shell_type: 'powershell' is not supported; use sh, csh or fish"},
        {"", "", "{ansible_ssh_private_key: secret}",
         "ansible_ssh_private_key: modball does not support this setting; remove it"},
        {"", "", "{ansible_port: 65536}",
         "ansible_port: '65536' is not a whole number from 1 to 65535"},
        {"", "{become: perhaps}", "", "become: 'perhaps' is not a boolean; use true or false"},
        {"", "", "{ansible_user: [a]}", "ansible_user: expected text, not a list"},
        {"", "", "{ansible_host: \"a\\0b\"}", "ansible_host: expected text, not a NUL"},
    };

    check_all("web", situations, MB_COUNT(situations));
}

START_TEST(the_variables_that_steer_a_task_are_known)
{
    static const char *const steering[] = {"ansible_connection",       "ansible_host",
                                           "ansible_ssh_common_args",  "ansible_become_exe",
                                           "ansible_sudo_exe",         "ansible_python_interpreter",
                                           "ansible_perl_interpreter", "ansible_remote_tmp"};

    for (size_t i = 0; i < MB_COUNT(steering); i++)
        ck_assert_msg(mb_steers_target(steering[i]), "%s", steering[i]);
    ck_assert(!mb_steers_target("ansible_hostname"));
    ck_assert(!mb_steers_target("ansible_user_id"));
}

Suite *target_suite(void)
{
    const TTest *tests[] = {
        a_variable_beats_a_keyword_which_beats_a_setting,
        localhost_is_local_until_something_says_how_to_log_in,
        become_takes_the_method_s_own_settings,
        what_is_wrong_or_unsupported_is_named,
        the_variables_that_steer_a_task_are_known,
        NULL,
    };

    return suite_of("target", tests);
}
