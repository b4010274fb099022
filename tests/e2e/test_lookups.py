"""Ansible's own lookup plugins, and a project's."""
import json
import os
import signal

import pytest

from support.packing import write_tree
from support.projects import ansible
from support.tools import is_alive, wait_until

pytestmark = pytest.mark.modules


def plugin(*lines):
    return ("import os, sys, tempfile\nfrom ansible.plugins.lookup import LookupBase\n"
            "class LookupModule(LookupBase):\n    def run(self, terms, variables, **options):\n"
            + "".join(f"        {line}\n" for line in lines))


@pytest.fixture
def temp_root(tmp_path):
    (tmp_path / "temp").mkdir()
    return tmp_path / "temp"


@pytest.fixture
def start(modball, tmp_path, temp_root):
    def begin(files, *tasks, flags=(), **keywords):
        write_tree(tmp_path, {**files, "site.yml": json.dumps([
            {"hosts": "localhost", "gather_facts": False, "tasks": tasks, **keywords}])})
        return modball.start("play", "site.yml", "--json", *flags, env={"TMPDIR": str(temp_root)})
    return begin


def messages(done):
    return [event["result"].get("msg") for event in done.events if event["event"] == "result"]


def say(text, **keywords):
    return {"debug": {"msg": text}, **keywords}


def test_ansibles_own(modball, start, tmp_path, temp_root):
    wanted = {
        "lookup('pipe', 'echo $PWD')": str(tmp_path),
        "lookup('pipe', 'echo ${ANSIBLE_LOCAL_TEMP-unset}')": "unset",
        "q('ansible.builtin.lines', 'seq 2')": ["1", "2"],
        "lookup('ini', 'user', section='db', file='a.ini')": "ann",
        "lookup('csvfile', 'k', file='a.csv', delimiter=',')": "v",
        "lookup('config', 'DEFAULT_FORKS')": 7,
        "lookup('password', 'secret length=9') | length": 9,
        "lookup('password', 'secret') == lookup('file', 'secret')": True,
        "lookup('url', 'file://' ~ playbook_dir ~ '/files/a.csv')": "k,v",
        "q('inventory_hostnames', 'all:!b')": ["a"],
        "q('community.general.cartesian', [1], [2, 3])": [[1, 2], [1, 3]],
        "lookup('pipe', 'exit 1', errors='ignore') is none": True,
        "q('pipe', 'exit 3', errors='warn')": [],
        "lookup('pipe', absent) | default('none')": "none",
    }
    done = modball.finish(start(
        {"files/a.ini": "[db]\nuser=ann", "files/a.csv": "k,v",
         "ansible.cfg": "[defaults]\nforks=7"},
        *(say("{{ %s }}" % expression) for expression in wanted),
        {"assert": {"that": "item == 'x'", "success_msg": "looped"}, "with_lines": "echo x",
         "register": "loop"},
        say("{{ loop.results | map(attribute='msg') | list }}"), flags=["-i", "a,b"]))
    assert done.status == 0, done
    assert dict(zip(wanted, messages(done))) == wanted and messages(done)[-1] == ["looped"]
    assert "the lookup 'pipe' failed" in done.stderr and not list(temp_root.iterdir())


def test_a_projects_own_are_found_and_hide_those_built_in(modball, start):
    done = modball.finish(start(
        {"lookup_plugins/env.py": plugin("return ['beside']"),
         "lookup_plugins/pipe.py": plugin("return ['hidden']"),
         "roles/r/lookup_plugins/items.py": plugin("return [terms[::-1]]"),
         "roles/r/tasks/main.yml": "[]",
         "elsewhere/vars.py": plugin("return [variables['hostvars']['localhost']['group_names'],",
                                     "        self._templar.template(variables['v']), options]"),
         "collections/ansible_collections/my/own/plugins/lookup/it.py": plugin("return ['ours']"),
         "ansible.cfg": "[defaults]\nlookup_plugins=elsewhere"},
        say("{{ [lookup('env', 'TMPDIR'), lookup('pipe'), lookup('my.own.it')] }}"),
        say("{{ [lookup('ansible.builtin.env', 'NONE'), q('ansible.builtin.items', 1, 2)] }}"),
        say("{{ q('vars', flag=v) }}"),
        {"assert": {"that": "item == [2, 1]"}, "with_items": [1, 2]},
        roles=["r"], vars={"v": "{{ [1 + 1] }}"}))
    assert done.status == 0, done
    assert messages(done)[:3] == [["beside", "hidden", "ours"], ["", [1, 2]],
                                  [[], [2], {"flag": [2]}]]


def test_a_hosts_braces_stay_text(modball, start):
    text = "{{ 6 * 7 }}"
    done = modball.finish(start(
        {"text": text, "lookup_plugins/again.py": plugin(
            "values = [terms[0], options['also'], variables['via'],",
            "          variables['r']['stdout_lines'],",
            "          variables['hostvars']['localhost']['r']['stdout']]",
            "return self._templar.template(self._templar.template(values))")},
        {"command": "cat text", "register": "r"},
        say("{{ q('again', r.stdout, also=via) }}"),
        say("{{ lookup('pipe', 'cat text') }}"),
        vars={"via": "{{ r.stdout }}"}))
    assert messages(done)[1:] == [[text, text, text, [text], text], text], done


def test_a_bad_lookup_fails_only_its_own_task(modball, start, tmp_path):
    done = modball.finish(start(
        {"lookup_plugins/do.py": plugin("exec(terms[0])", "return ['done']"),
         "lookup_plugins/broken.py": "def"},
        say("{{ lookup('do', 'print(1); os.write(2, b\"2\"); sys.stdin.read()') }}"),
        say("{{ lookup('do', 'os.chdir(\"/\"); os.environ[\"LEFT\"] = \"over\"') }}"),
        say("{{ lookup('do', 'assert os.getcwd() != \"/\" and \"LEFT\" not in os.environ') }}"),
        say("{{ lookup('do', 'sys.exit(3)') }}"),
        say("{{ lookup('do', '1 / 0') }}"),
        say("{{ lookup('broken') }}"),
        say("{{ lookup('absent') }}"),
        say("{{ lookup('file', '/dev/zero') }}"),
        say("{{ lookup('pipe', 'echo $$ > pid; exec sleep 600', errors='ignore') }}", timeout=3),
        say("{{ lookup('do', 'os.kill(os.getpid(), 9)') }}"),
        say("{{ 1 + 1 }}"), ignore_errors=True))
    wanted = ["done", "done", "done", "exited with 3", "the lookup 'do' failed: division by zero",
              "cannot load the lookup 'broken'", "there is no lookup named 'absent'",
              "limit of 256 MiB", "timeout of 3 s", "stopped unexpectedly", "2"]
    assert len(messages(done)) == len(wanted), done
    for words, message in zip(wanted, messages(done)):
        assert words in str(message)
    assert not is_alive(int((tmp_path / "pid").read_text()))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_hung_lookup_and_its_temp_files_end_with_the_run(modball, start, tmp_path, temp_root,
                                                           ending):
    process = start(
        {"lookup_plugins/hang.py": plugin(
            "from ansible import constants",
            "tempfile.mkstemp(), tempfile.mkstemp(dir=constants.DEFAULT_LOCAL_TMP)",
            "os.system('echo $$ > pid.new; mv pid.new pid; exec sleep 600')")},
        say("{{ lookup('hang') }}"))
    wait_until((tmp_path / "pid").exists, "the lookup to hang")
    folder, = temp_root.iterdir()
    assert folder.stat().st_mode & 0o777 == 0o700
    assert sum(len(files) for _, _, files in os.walk(folder)) == 2
    process.send_signal(ending)
    modball.finish(process)
    pid = int((tmp_path / "pid").read_text())
    wait_until(lambda: not folder.exists() and not is_alive(pid), "all of it to be gone")


def test_built_in_lookups_need_no_ansible(modball, start):
    done = modball.finish(start(
        {"filter_plugins/loaded.py": "import sys\nclass FilterModule:\n"
                                     "    def filters(self): return {'of': sys.modules.get}"},
        say("{{ q('sequence', 'end=1') + q('env', 'NONE') + [('ans' ~ 'ible') | of] }}")))
    assert messages(done) == [["1", "", None]], done


def test_a_loop_over_an_unknown_lookup_is_refused_before_the_run(modball, start):
    done = modball.finish(start({}, say("first"), say("second", with_itmes=[1])))
    assert done.status == 1 and "no lookup named 'itmes'" in done.stderr and not done.stdout, done


def test_a_plugin_reads_a_vault(modball, start, tmp_path, temp_root):
    write_tree(tmp_path, {"password": "open", "files/v": "hidden"})
    ansible(modball, "ansible-vault", "encrypt", "--vault-pass-file", "password", "files/v")
    done = modball.finish(start(
        {"lookup_plugins/real.py": plugin("path = self._loader.get_real_file('files/v')",
                                          "return [path, open(path).read()]")},
        say("{{ q('unvault', 'v') + q('real') }}"), flags=["--vault-password-file", "password"]))
    text, path, again = messages(done)[0]
    assert text == again == "hidden" and path.startswith(str(temp_root)), done
    assert not list(temp_root.iterdir())
