"""Each of Ansible's settings is honoured, gets a warning, or is listed as making no difference."""
import fnmatch
import json
import re
import subprocess

import pytest

from support import tools
from support.packing import write_tree
from support.projects import ansible
from support.tools import SOURCE

PING = ["run", "localhost", "-m", "ping", "--interpreter", "stub"]
PLUGINS = [("connection", "ssh"), ("connection", "local"), ("shell", "sh"), ("become", "sudo"),
           ("become", "su"), ("become", "community.general.doas"), ("callback", "default"),
           ("vars", "host_group_vars"), ("inventory", "yaml"), ("inventory", "script")]

# What `ansible-config list` prints, for all those plugins in one process.
LIST_SETTINGS = """
import json, sys
from ansible import constants
from ansible.plugins import loader
getattr(loader, "init_plugin_loader", lambda: None)()
found = list(constants.config.get_configuration_definitions().values())
for kind, name in json.loads(sys.argv[1]):
    plugin = getattr(loader, kind + "_loader").get(name, class_only=True)
    options = constants.config.get_configuration_definitions(kind, plugin._load_name)
    assert options, name
    found += options.values()
print(json.dumps([[entry.get("name") or "{section}.{key}".format(**entry)
                   for place in ("ini", "env", "vars") for entry in option.get(place) or []]
                  for option in found]))
"""


def names_in(path):
    return set(re.findall(r'"([\w.]+)"', "".join(re.findall(
        r"(?:KEYS|ENV|VARS|NAMES)\(([^)]*)\)", (SOURCE / path).read_text()))))


def honoured():
    names = names_in("src/config/settings.c") | {"NO_COLOR", "inventory_hostname"}
    for method in ("sudo", "su", "doas"):
        for key, suffix in [("user", "user"), ("password", "pass"), ("executable", "exe"),
                            ("flags", "flags")]:
            variable = f"ansible_{method}_{suffix}"
            names |= {f"{method}_become_plugin.{key}", variable, variable.upper()}
    return names


def without_effect():
    """A pattern for each entry in the table of docs/settings.md."""
    table = (SOURCE / "docs/settings.md").read_text().split("## Settings that make no")[1]
    return [f"{section}.{key or '*'}" if section else key if "ansible_" in key.lower() else
            f"*.{key}" for section, key in re.findall(r"`(?:\[(\w+)\] ?)?([\w*]*)`", table)]


@pytest.mark.modules
def test_every_setting_of_ansible_is_accounted_for(modball):
    with open(tools.ansible_program("ansible")) as script:
        python = script.readline()[2:].split()
    listing = subprocess.run([*python, "-c", LIST_SETTINGS, json.dumps(PLUGINS)], cwd=modball.cwd,
                             env=modball.env, stdin=subprocess.DEVNULL, capture_output=True)
    assert listing.returncode == 0, listing.stderr
    settings = [[name for name in names if "[" not in name] for names in json.loads(listing.stdout)]
    known, patterns = honoured() | names_in("src/config/unhonoured.c"), without_effect()
    missing = [names for names in settings if not known.issuperset(names) and not any(
        fnmatch.filter(names, pattern) for pattern in patterns)]
    assert len(settings) > 200 and missing == []


def test_no_setting_is_of_two_kinds():
    warned = names_in("src/config/unhonoured.c")
    assert warned & honoured() == set(), "honoured, so remove it from unhonoured.c"
    assert [name for pattern in without_effect()
            for name in fnmatch.filter(warned | honoured(), pattern)] == [], "see docs/settings.md"


def test_a_setting_that_is_not_honoured_gets_one_warning(modball):
    write_tree(modball.cwd, {
        "ansible.cfg": "[defaults]\nretry_files_enabled = yes\nallow_unsafe_lookups = 'No' # off\n"
                       "enable_task_debugger = on\nnocows = 1\nsystem_tmpdirs =\n"
                       "jinja2_extensions = jinja2.ext.do, jinja2.ext.loopcontrols\n"
                       "[ssh_connection]\npipelining = true\n",
        "hosts": "h[1:3] ansible_connection=local ansible_sshpass_prompt=x\n[all:vars]\n"
                 "ansible_python_module_rlimit_nofile=0\nansible_system_tmpdirs={{ nothing }}\n"})
    done = modball("run", "all", "-i", "hosts", *PING[2:],
                   env={"ANSIBLE_ENABLE_TASK_DEBUGGER": "0", "ANSIBLE_SSH_AGENT": "auto"})
    assert done.status == 0 and re.findall(r"(\S+) is not supported; ", done.stderr) == [
        "ANSIBLE_SSH_AGENT", "retry_files_enabled", "ansible_sshpass_prompt"], done
    assert "ansible.cfg:2: retry_files_enabled is not supported; no .retry file" in done.stderr
    assert modball("modules", "--native").stderr == ""


def test_the_environment_overrides_a_value_that_is_refused(modball):
    write_tree(modball.cwd, {"ansible.cfg": "[defaults]\nerror_on_undefined_vars = false\n"
                             "forks = 0\nno_log = true # why\n[sudo_become_plugin]\nchdir = /\n"})
    overrides = {"ANSIBLE_ERROR_ON_UNDEFINED_VARS": "1", "ANSIBLE_FORKS": "1",
                 "ANSIBLE_NO_LOG": "0", "ANSIBLE_SUDO_CHDIR": ""}
    done = modball(*PING, env=overrides)
    assert (done.status, done.stderr) == (0, ""), done
    for left_out in overrides:
        done = modball(*PING, env={k: v for k, v in overrides.items() if k != left_out})
        assert done.status == 1 and "ansible.cfg:" in done.stderr, done


def test_plugin_filters_cfg(modball):
    write_tree(modball.cwd, {"ansible.cfg": "[defaults]\nplugin_filters_cfg = filters.yml\n"})
    done = modball(*PING)
    assert done.status == 0 and "no module is filtered out: cannot open" in done.stderr, done
    for key in ("module_rejectlist", "module_blacklist"):
        write_tree(modball.cwd, {"filters.yml": f"filter_version: '1.0'\n{key}:\n" + "".join(
            f"- {name}\n" for name in ("ping", "shell", "debug", "community.general.ini_file"))})
        for module in ("ping", "ansible.builtin.ping", "shell", "debug", "ini_file"):
            for runner in ("auto", "stub"):
                done = modball("run", "localhost", "-m", module, "-a", "x=1",
                               "--interpreter", runner)
                assert done.status == 1 and "is rejected by plugin_filters_cfg" in done.stderr, done
    assert modball("run", "localhost", "-a", "true", *PING[4:]).status == 0


def test_collections_scan_sys_path(modball):
    pack = ["pack", "community.general.ini_file", "-o", "out"]
    modball.env["ANSIBLE_COLLECTIONS_PATH"] = "none"
    modball.env["MODBALL_ANSIBLE_ROOT"] = "/usr/lib/python3/dist-packages"
    assert modball(*pack).status == 0
    assert modball(*pack, env={"ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "no"}).status == 1


def test_a_missing_inventory_is_an_error_if_a_setting_says_so(modball):
    write_tree(modball.cwd, {"hosts": "a"})
    for sources, setting, status in [("hosts,absent", "ANY_UNPARSED_IS_FAILED", 1),
                                     ("hosts", "ANY_UNPARSED_IS_FAILED", 0),
                                     ("hosts,absent", "UNPARSED_FAILED", 0),
                                     ("absent", "UNPARSED_FAILED", 1)]:
        done = modball(*PING, env={"ANSIBLE_INVENTORY": sources,
                                   f"ANSIBLE_INVENTORY_{setting}": "1"})
        assert done.status == status, (sources, setting, done)


def test_precedence_and_yaml_valid_extensions_are_those_of_ansible(modball):
    """Each place sets a variable for each other place, so the values show the whole order."""
    def claims(place, line="{}: {}\n"):
        return "".join(line.format("_".join(sorted([place, other])), place) for other in "abcdef")

    write_tree(modball.cwd, {
        "ansible.cfg": "[defaults]\nyaml_valid_extensions = .var, cfg\nprecedence = "
                       "groups_plugins_play, all_plugins_inventory, groups_inventory, "
                       "groups_plugins_inventory, all_inventory\n",
        "inv/hosts": "[g]\nh\n[all:vars]\n" + claims("a", "{}={}\n") + "[g:vars]\n" +
                     claims("b", "{}={}\n"),
        "inv/group_vars/all.var": claims("c"), "inv/group_vars/g.cfg": claims("d"),
        "group_vars/all/x.var": claims("e"), "group_vars/g/x.var": claims("f"),
        "group_vars/g/y.yml": "f_f: not read", "host_vars/h.yml": "a_a: not read"})
    names = sorted({"_".join(sorted(one + other)) for one in "abcdef" for other in "abcdef"})
    words = ["h", "-i", "inv/hosts", "-m", "debug", "-a",
             "msg=<" + ",".join("{{ %s | default('-') }}" % name for name in names) + ">"]
    theirs = ansible(modball, "ansible", *words, "--playbook-dir", ".")
    assert modball("run", *words, "--json").result["msg"] == re.search("<.*>", theirs.stdout)[0]
    done = modball("run", *words, env={"ANSIBLE_PRECEDENCE": "all_inventry"})
    assert done.status == 1 and "no step 'all_inventry'" in done.stderr, done


def test_module_args(modball):
    env = {"ANSIBLE_MODULE_ARGS": "data=set"}
    assert modball(*PING, "--json", env=env).result["ping"] == "set"
    assert modball(*PING, "--json", "-a", "data=flag", env=env).result["ping"] == "flag"


@pytest.mark.parametrize("complaint, retries, status, tries", [
    ("No route to host", 0, 4, 1), ("No route to host", 1, 4, 2), ("No route to host", 5, 0, 3),
    ("Permission denied (publickey).", 5, 4, 1)])
def test_retries(modball, sshd, complaint, retries, status, tries):
    """This `ssh` fails twice."""
    write_tree(modball.cwd, {"ssh": f"""#!/bin/sh
case "$*" in */bin/sh*) echo >>tries ;; *) exec ssh "$@" ;; esac
[ "$(wc -l <tries)" -le 2 ] || exec ssh "$@"
echo 'ssh: {complaint}' >&2
exit 255
"""})
    (modball.cwd / "ssh").chmod(0o700)
    done = modball("run", "all", *sshd.flags, *PING[2:], "-c", "openssh", "-e",
                   f"ansible_ssh_retries={retries} ansible_ssh_executable={modball.cwd}/ssh")
    assert (done.status, len((modball.cwd / "tries").read_text())) == (status, tries), done
