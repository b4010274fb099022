"""Ansible's action plugins and a project's own, unmodified."""
import fcntl
import re
import shutil
import signal
import textwrap
from pathlib import Path

import pytest

from support import tools
from support.projects import (LOCAL, ansible_playbook, copy_project, processes_with, recap,
                              write_files)
from support.projects import ansible
from support.servers import Machine, Sshd
from support.terminal import Terminal


def plugin(body):
    return ("import os, subprocess, sys, tempfile, time\n"
            "from ansible.plugins.action import ActionBase\n"
            "class ActionModule(ActionBase):\n"
            "    def run(self, tmp=None, task_vars=None):\n"
            "        args = self._task.args\n"
            + textwrap.indent(textwrap.dedent(body), " " * 8))


def play(*tasks, hosts="all"):
    return f"- hosts: {hosts}\n  gather_facts: false\n  tasks:\n" + "".join(
        f"    - {task}\n" for task in tasks)


def by_task(outcome):
    return {event["task"]: event["result"] for event in outcome.results}


@pytest.mark.modules
def test_a_project_with_plugins_runs_as_under_ansible(modball, sshd):
    copy_project("actions", modball)
    ours = modball("play", "-i", "hosts", "play.yml", *sshd.login, "-e",
                   f"ansible_host=127.0.0.1 ansible_port={sshd.port}",
                   "--interpreter", tools.SYSTEM_PYTHON)
    assert ours.status == 0, ours.stdout[-3000:] + ours.stderr
    assert tools.leftovers(sshd.temp_root) == []
    for path in modball.cwd.glob("out-*"):
        path.unlink()
    theirs = ansible_playbook(modball, "-i", "hosts", "play.yml", *LOCAL)
    assert theirs.status == 0, theirs.stdout[-3000:]
    assert recap(ours) == recap(theirs)


def test_a_playbook_that_needs_no_plugin_starts_no_helper(modball):
    write_files(modball, {"plain.yml": play("ping:", "debug: {msg: '{{ 1 + 1 }}'}"),
                          "plugin.yml": play("group_by: key=a", "group_by: key=b")})
    for name, starts in ("plain.yml", 0), ("plugin.yml", 1):
        outcome = modball("play", "-i", "a,b", name, "-vvv", *LOCAL)
        assert outcome.status == 0, outcome
        assert outcome.stderr.count("started the plugin helper") == starts


@pytest.mark.modules
def test_a_host_cannot_speak_through_a_plugin(modball):
    write_files(modball, {
        "library/forge": """
            #!/bin/sh
            # WANT_JSON
            echo '{"text": "{{ 6 * 7 }}", "bare": "6 * 7 == 42", "add_group": "forged",
                   "add_host": {"host_name": "forged"}, "ansible_stats": {"data": {"forged": 1}}}'
            """,
        "action_plugins/relay.py": plugin("""
            result = self._execute_module("forge", {}, task_vars=task_vars)
            printed = self._low_level_execute_command("echo '{{ 6 * 7 }}'")["stdout_lines"][0]
            texts = [result["text"], printed, args["text"], task_vars["said"]["text"],
                     task_vars["copy"]]
            return dict(result, again=[self._templar.template(text) for text in texts])
            """),
        "action_plugins/that.py": "from ansible.plugins.action import ActionBase\n"
                                  "from importlib import import_module\n"
                                  "ActionModule = import_module('ansible.plugins.action.assert')"
                                  ".ActionModule\n",
        "play.yml": play(
            "{forge: {}, register: said}",
            "{name: relay, relay: {text: '{{ said.text }}'}, vars: {copy: 'a {{ said.text }}'}}",
            "{name: bare, that: {that: '{{ said.bare }}'}, ignore_errors: true}",
            "add_host: {name: added, text: '{{ said.text }}'}",
            "set_stats: {data: {text: '{{ said.text }}'}}",
            "{name: after, debug: {msg: ['{{ groups }}', '{{ hostvars.added.text }}']}}"),
    })
    outcome = modball("play", "-i", "a,", "play.yml", "--json", *LOCAL)
    assert outcome.status == 0, outcome
    results, text = by_task(outcome), "{{ 6 * 7 }}"
    assert results["relay"]["again"] == [text] * 4 + [f"a {text}"]
    assert re.search("unsafe|untrusted", results["bare"]["msg"])
    assert results["after"]["msg"] == [{"all": ["added", "a"], "ungrouped": ["a", "added"]}, text]
    assert outcome.events[-1] == {"event": "stats", "stats": {"_run": {"text": text}}}


def test_a_bad_plugin_fails_only_its_own_task(modball):
    bad = {
        "crashes": "os.kill(os.getpid(), 11)",
        "exits": "sys.exit(0)",
        "raises": "return 1 / 0",
        "gives_nothing": "pass",
        "hangs": "10 ** 10 ** 10",
        "hangs_on_host": "self._low_level_execute_command('sleep 600')",
        "floods": "while True: print('x' * 1000)",
        "is_no_python": "((",
        "prints": "print('\\033[2Jout'); os.system('echo child >&2'); return {}",
    }
    write_files(modball, {
        **{f"action_plugins/{name}.py": plugin(body) for name, body in bad.items()},
        "play.yml": play(*(f"{{{name}: {{}}, ignore_errors: true, timeout: "
                           f"{2 if 'hangs' in name else 0}}}" for name in bad)),
    })
    outcome = modball("play", "-i", "a,", "play.yml", "--json", "--max-output", "20K", *LOCAL)
    assert outcome.status == 0, outcome
    results = by_task(outcome)
    assert not results.pop("prints").get("failed")
    assert "\\x1b[2Jout" in outcome.stderr and "child" in outcome.stderr
    assert all(result["failed"] for result in results.values())
    for name, words in {"crashes": "stopped unexpectedly", "exits": "stopped unexpectedly",
                        "raises": "division by zero", "gives_nothing": "in place of a result",
                        "hangs": "within 2 s", "hangs_on_host": "within 2 s",
                        "floods": "printed more than", "is_no_python": "never closed"}.items():
        assert words in results[name]["msg"], results[name]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_of_a_plugin_outlives_the_run(modball, number):
    write_files(modball, {
        "action_plugins/busy.py": plugin("""
            from ansible import constants
            folders = [tempfile.mkdtemp(), constants.DEFAULT_LOCAL_TMP, self._make_tmp_path()]
            subprocess.Popen(["sleep", "600"])
            with open("draft", "w") as file:
                file.write("\\n".join(folders))
            os.rename("draft", "folders")
            10 ** 10 ** 10
            """),
        "play.yml": play("busy:"),
    })
    temp = modball.cwd / "temp"
    temp.mkdir()
    process = modball.start("play", "-i", "a,", "play.yml", *LOCAL, env={"TMPDIR": str(temp)})
    tools.wait_until((modball.cwd / "folders").exists, "the plugin is at work")
    made, local, remote = (modball.cwd / "folders").read_text().splitlines()
    private, = temp.iterdir()
    assert private.stat().st_mode & 0o777 == 0o700
    assert made.startswith(str(private)) and local.startswith(str(private))
    process.send_signal(number)
    assert modball.finish(process).status == (130 if number == signal.SIGINT else -number)
    tools.wait_until(lambda: not processes_with("HOME", modball.home), "every process has gone")
    assert tools.leftovers(temp) == [] and not (modball.cwd / remote).exists()


def test_a_hundred_plugins_wait_at_once(modball):
    write_files(modball, {
        "hosts": "host[1:100]",
        "action_plugins/meet.py": plugin("""
            import fcntl
            with open("gate") as gate:
                open(f"arrived/{task_vars['inventory_hostname']}", "w").close()
                fcntl.flock(gate, fcntl.LOCK_SH)
            return {}
            """),
        "arrived/first": "", "gate": "", "play.yml": play("meet:"),
    })
    with open(modball.cwd / "gate") as gate:
        fcntl.flock(gate, fcntl.LOCK_EX)
        process = modball.start("play", "-i", "hosts", "play.yml", "-f", 100, *LOCAL)
        tools.wait_until(lambda: len(tools.leftovers(modball.cwd / "arrived")) == 101,
                         "all are waiting", 180)
    assert modball.finish(process).status == 0


@pytest.mark.modules
def test_pause_asks_on_the_terminal(modball):
    write_files(modball, {"play.yml": play(
        "{name: open, pause: {prompt: Colour}}", "{name: hidden, pause: {echo: false}}",
        "{name: timed, pause: {seconds: 1}}")})
    with Terminal(modball, "play", "-i", "a,b", "play.yml", "--json", *LOCAL) as terminal:
        terminal.type("deep blue\n")
        tools.wait_until(lambda: not terminal.echoes, "the answer is hidden")
        terminal.type("secret\n")
        outcome = terminal.finish()
    assert [event["result"]["user_input"] for event in outcome.results] == \
        ["deep blue", "secret", ""], outcome
    assert "Colour:" in terminal.shown + outcome.stderr and "secret" not in terminal.shown
    assert "\\x" not in outcome.stderr


@pytest.mark.modules
def test_ctrl_c_in_pause_offers_to_continue_or_abort(modball):
    write_files(modball, {"play.yml": play(
        "{pause: {minutes: 60}}", "{pause: {prompt: Colour}}", "{pause: {minutes: 60}}",
        "{debug: {}}")})
    with Terminal(modball, "play", "-i", "a,b", "play.yml", "--json", *LOCAL) as terminal:
        for typed, choice in ("x\n", "xC"), ("blu", "c"), ("", "a"):
            tools.wait_until(lambda: not terminal.interrupts, "the pause has begun")
            terminal.type(typed + "\3")
            tools.wait_until(lambda: terminal.interrupts and not terminal.echoes, "it asks")
            terminal.type(choice)
        outcome = terminal.finish()
        assert terminal.interrupts and terminal.echoes
    assert [event["status"] for event in outcome.results] == ["ok", "ok", "failed"], outcome
    assert "user requested abort" in outcome.results[2]["result"]["msg"] and outcome.status == 2
    assert outcome.stderr.count("Press 'C' to continue the play or 'A' to abort") == 3


def test_added_hosts_obey_the_limit_and_the_strategy(modball):
    write_files(modball, {
        "play.yml": play("{add_host: {name: '{{ item }}', groups: new}, loop: [web2, db2]}")
        + play("debug:", hosts="new")
        + play("add_host: name=x").replace("tasks", "strategy: free\n  tasks")})
    outcome = modball("play", "-i", "web1,db1", "play.yml", "--json", "-l", "web*", *LOCAL)
    assert [event["host"] for event in outcome.results] == ["web1", "web2"]
    assert outcome.status == 1 and "bypasses the host loop" in outcome.stderr


def test_reboot_waits_for_a_host_without_python(modball, sshd):
    """The host's `shutdown` only changes the file that dates its boot, and drops the link."""
    booted, shutdown = modball.cwd / "booted", modball.cwd / "sbin/shutdown"
    write_files(modball, {
        "booted": "before",
        "sbin/shutdown": f"""
            #!/bin/sh
            echo after >{booted}
            pid=$PPID
            until grep -q '^sshd' /proc/$pid/comm; do pid=$(cut -d' ' -f4 /proc/$pid/stat); done
            kill -9 $pid
            sleep 600
            """,
        "play.yml": play(f"reboot: {{search_paths: [{shutdown.parent}], reboot_timeout: 120, "
                         f"boot_time_command: cat {booted}}}"),
    })
    shutdown.chmod(0o755)
    outcome = modball("play", *sshd.flags, "play.yml", "--json", "--interpreter", "stub")
    assert outcome.status == 0 and outcome.result["rebooted"] and outcome.result["changed"], outcome


def test_synchronize_runs_rsync_on_the_controller(modball, sshd):
    tools.need_program("rsync")
    copied = modball.cwd / "copied"
    ssh = f"-F none -o UserKnownHostsFile={sshd.known_hosts}"
    write_files(modball, {
        "files/tree/leaf": "green",
        "hosts": f"far ansible_host=127.0.0.1 ansible_port={sshd.port} ansible_ssh_args='{ssh}'",
        "play.yml": play(f"ansible.posix.synchronize: {{src: tree/, dest: {copied}, "
                         "use_ssh_args: true}")})
    outcome = modball("play", "-i", "hosts", *sshd.login, "play.yml", "--json")
    assert outcome.status == 0 and f"{sshd.user}@127.0.0.1:" in outcome.result["cmd"], outcome
    assert (copied / "leaf").read_text() == "green"


def machine_with_sudo(folder):
    pam = "".join(f"{step} required pam_permit.so\n" for step in ("auth", "account", "session"))
    return Machine(folder / "machine",
                   etc={"sudoers": "alice ALL=(ALL) NOPASSWD: ALL\n", "pam.d/sudo": pam})


def test_a_plugin_chooses_which_commands_become(modball, tmp_path_factory):
    folder = tmp_path_factory.mktemp("become")
    write_files(modball, {"play.yml": play("who:"), "action_plugins/who.py": plugin("""
        run, temp = self._low_level_execute_command, self._make_tmp_path()
        self._transfer_data(temp + "program", "#!/bin/sh\\nid -un")
        self._fixup_perms2([temp + "program"])
        return {"users": [run("id -un")["stdout"], run("id -un", sudoable=False)["stdout"],
                          self._connection.exec_command("id -un")[1].decode(),
                          run(temp + "program")["stdout"]]}
        """)})
    machine = machine_with_sudo(folder)
    with Sshd(folder / "sshd", machine) as server:
        outcome = modball("play", *server.flags, "play.yml", "--json", "-b", "--become-user", "bob",
                          "--interpreter", "stub")
    assert outcome.result.get("users") == ["bob\n", "alice\n", "alice\n", "bob\n"], outcome


@pytest.mark.modules
def test_assemble_sends_a_vault_as_a_user_without_privileges(modball, tmp_path_factory):
    folder = tmp_path_factory.mktemp("become")
    machine = machine_with_sudo(folder)
    task = "assemble: {src: parts, dest: ~/whole, remote_src: false}"
    write_files(modball, {"files/parts/1": "plain\n", "files/parts/2": "hidden\n", "password": "x",
                          "play.yml": play(task, task)})
    ansible(modball, "ansible-vault", "encrypt", "--vault-id", "password", "files/parts/2")
    temp = tmp_path_factory.mktemp("temp")
    with Sshd(folder / "sshd", machine) as server:
        outcome = modball("play", *server.flags, "play.yml", "--json", "--diff", "--vault-id",
                          "password", "-b", "--become-user", "bob", "--interpreter",
                          tools.SYSTEM_PYTHON, env={"TMPDIR": str(temp)})
    assert [event["status"] for event in outcome.results] == ["changed", "ok"], outcome
    whole = machine.home("bob") / "whole"
    assert whole.read_text() == outcome.results[0]["result"]["diff"]["after"] == "plain\nhidden\n"
    assert whole.stat().st_uid == machine.uids["bob"]
    assert tools.leftovers(temp) == tools.leftovers(machine.home("bob") / ".ansible/tmp") == []


def test_a_collections_plugin_prepares_its_modules_arguments(modball):
    """The collection's own plugin, with a module that only says what it was given."""
    installed = Path("/usr/lib/python3/dist-packages/ansible_collections/kubernetes/core")
    tools.need(installed.exists(), "kubernetes.core")
    template = "name: {{ inventory_hostname }}-{{ n }}\ngone: {{ omit }}"
    core = "collections/ansible_collections/kubernetes/core"
    for part in "meta", "plugins/action":
        shutil.copytree(installed / part, modball.cwd / core / part)
    write_files(modball, {
        f"{core}/plugins/modules/k8s.py": "#!/bin/sh\n# WANT_JSON\ncat $1",
        "templates/pod.j2": template,
        "play.yml": play("{kubernetes.core.k8s: {template: pod.j2}, vars: {n: '{{ 1 + 1 }}'}}"),
    })
    outcome = modball("play", "-i", "a,", "play.yml", "--json", *LOCAL)
    # From 2.19 on, Ansible does not trust the file that so old a plugin reads.
    expected = {"name": "a-2"} if tools.ansible_version() < (2, 19) else template
    assert outcome.result.get("definition") == [expected], outcome.stdout


def test_a_plugin_is_refused_without_ansible(modball):
    write_files(modball, {"action_plugins/own.py": plugin("return {}"),
                          "play.yml": play("own:")})
    outcome = modball("play", "-i", "a,", "play.yml", "--ansible-root", "none", *LOCAL)
    assert outcome.status == 1 and "needs Ansible" in outcome.stderr and not outcome.stdout


def test_a_plugin_named_by_a_template_still_runs_once(modball):
    write_files(modball, {"play.yml": play("{action: '{{ adder }} name=new', "
                                           "vars: {adder: add_host}}")})
    outcome = modball("play", "-i", "a,b", "play.yml", "--json", *LOCAL)
    assert [(event["host"], event["status"]) for event in outcome.results] == [("a", "changed")]


def test_what_a_plugin_fetches_is_bounded(modball):
    write_files(modball, {
        "action_plugins/grab.py": plugin("""
            self._connection.fetch_file(args["src"], args["src"] + ".here")
            return {}
            """),
        "fits": "x" * 100_000, "exceeds": "x" * 100_001,
        "play.yml": play(f"grab: src={modball.cwd}/fits", f"grab: src={modball.cwd}/exceeds")})
    outcome = modball("play", "-i", "a,", "play.yml", "--json", "--max-output", "100000", *LOCAL)
    assert [event["status"] for event in outcome.results] == ["ok", "failed"], outcome
    assert "raise --max-output" in outcome.results[1]["result"]["msg"]
    assert (modball.cwd / "exceeds.here").stat().st_size <= 100_000


def test_a_hundred_hosts_wait_in_reboot_at_once(modball, sshd):
    """Going down only makes a folder, and no host comes up until all are down."""
    down = modball.cwd / "down"
    down.mkdir()
    write_files(modball, {
        "boot-time": f"""
            [ -d {down}/$1 ] || exec echo before
            until set -- {down}/*; [ $# = 100 ]; do sleep 1; done
            echo after
            """,
        "hosts": "h[1:100]",
        "play.yml": play("{timeout: 500, reboot: {test_command: 'true', "
                         "reboot_command: '/bin/mkdir %s/{{ inventory_hostname }}', "
                         "boot_time_command: 'sh %s/boot-time {{ inventory_hostname }}'}}"
                         % (down, modball.cwd))})
    outcome = modball("play", "-i", "hosts", "play.yml", "--json", *sshd.login, "-e",
                      f"ansible_host=127.0.0.1 ansible_port={sshd.port}", "--interpreter", "stub")
    assert [event["result"].get("rebooted") for event in outcome.results] == [True] * 100, outcome
