"""modball run: values, results, interpreters, temp directories and bad input."""
import json
import os
import random
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pytest

from support import tools
from support.modules import as_args, printing_module, shell_module
from support.servers import Machine, Sshd
from support.tools import leftovers, need_program


@pytest.fixture
def local(modball):
    def run(module, *flags, interpreter="stub", **settings):
        return modball("run", "localhost", "--json", "-m", module, "--interpreter", interpreter,
                       *flags, **settings)
    return run


def random_json(rng, depth=0):
    """JSON text, since Python's own numbers would not keep their digits."""
    def text():
        pieces = ["a", "1", "true", "{}", '"', "'", "\\", "\n", "\0", "\x7f", "é", "\U0001f600",
                  "\udcff", "\u2028", "$x", " ", "\ud800x"]
        return json.dumps("".join(rng.choices(pieces, k=rng.randrange(6))))
    kind = rng.randrange(6 if depth < 4 else 4)
    if kind == 0:
        return rng.choice(["0", "-0", "1.10", "1e999", "1E-7", str(2 ** 80), "9" * 400, "0.1"])
    if kind == 1:
        return rng.choice(["true", "false", "null", repr(rng.random()), str(rng.getrandbits(64))])
    if kind < 4:
        return text()
    items = [random_json(rng, depth + 1) for _ in range(rng.randrange(5))]
    if kind == 4:
        return f"[{','.join(items)}]"
    return "{%s}" % ",".join(f'"{i}{text()[1:]}:{item}' for i, item in enumerate(items))


def exact(text):
    return json.loads(text, parse_int=lambda s: ("int", s), parse_float=lambda s: ("real", s))


def test_any_args_survive_pack_run_and_result(local, runner, tmp_path):
    rng = random.Random(2)
    values = "[%s]" % ",".join(random_json(rng) for _ in range(400))
    (tmp_path / "args.json").write_text('{"values": %s}' % values.replace("{{", "{ {"))
    module = shell_module(tmp_path, """printf '{"echo": '; tr -d '\\n' <"$1"; echo '}'""")
    outcome = local(module, "-a", "@args.json", interpreter=runner)
    assert exact(outcome.stdout)["result"]["echo"]["values"] == exact(values)


def test_pairs_stay_strings(local, tmp_path):
    module = shell_module(tmp_path, """printf '{"echo": '; tr -d '\\n' <"$1"; echo '}'""")
    echo = local(module, "-a", """n=007 b=true j='{"a": [1]}'""").result["echo"]
    assert (echo["n"], echo["b"], echo["j"]) == ("007", "true", '{"a": [1]}')


@pytest.mark.parametrize("printed, status, expected", [
    ('noise\n{"a": 1}\n', "ok", {"a": 1}),
    ('{"rc": 1}', "failed", {"failed": True}),
    ('{"rc": "0", "changed": "no"}', "changed", {}),
    ('{"rc": 1, "failed": false}', "ok", {}),
    ('{"skipped": true}', "skipped", {}),
    ('{"stdout": "a\\r\\nb\\u2028\\n", "stderr": null}', "ok",
     {"stdout_lines": ["a", "b", ""], "stderr_lines": []}),
    ('{"results": 1, "warnings": []}', "ok", {"ansible_module_results": 1}),
    ('{"warnings": "one"}', "ok", {"warnings": ["one"]}),
    ('{"rc": {"__ansible_type": "_AnsibleTaggedInt", "value": 0}}', "ok", {"rc": 0}),
    ('{"a": 1}\nbye', "ok", {"warnings": ["the module printed more after its JSON: bye"]}),
    ('{"_ansible_no_log": 0}', "ok",
     {"warnings": ["removed the reserved key _ansible_no_log from the module's result"]}),
    ("plain text", "failed", {"module_stdout": "plain text", "rc": 0}),
    ('{"a": 1}\n{"b": 2}', "failed", {"module_stdout": '{"a": 1}\n{"b": 2}'}),
    ('{"n": {"__ansible_type": "_AnsibleTaggedInt", "value": 3, "tags": [{"__ansible_type": '
     '"Deprecated", "msg": "old", "version": "9"}]}}', "ok",
     {"n": 3, "deprecations": [{"msg": "old", "version": "9", "date": None,
                                "collection_name": None}]}),
])
def test_output_becomes_a_result(local, tmp_path, printed, status, expected):
    event = local(printing_module(tmp_path, printed)).event
    assert event["status"] == status
    assert {key: event["result"].get(key) for key in expected} == expected


def test_a_killed_module_is_named_so(local, runner, tmp_path):
    outcome = local(shell_module(tmp_path, "echo last words >&2; kill -9 $$"), interpreter=runner)
    assert outcome.status == 2 and "signal 9: last words" in outcome.result["msg"]


def test_no_log_keeps_args_off_the_disk_and_the_screen(local, modball, runner, tmp_path):
    module = shell_module(tmp_path, f"""cp "$1" {tmp_path}/seen; echo '{{"a": "hunter2"}}'""")
    outcome = local(module, "-a", "key=hunter2", "--no-log", "--keep-remote-files", "-vvv",
                    "--stream", interpreter=runner)
    assert "hunter2" in (tmp_path / "seen").read_text()
    assert "hunter2" not in outcome.stdout + outcome.stderr and "censored" in outcome.result
    kept = Path(outcome.event["kept"])
    assert set(leftovers(kept.parent)) == {kept.name, "modball-kept.json"}
    assert b"key" + b'":"hunter2' not in kept.read_bytes()
    assert "args" in json.loads(subprocess.run([kept], capture_output=True).stdout)["msg"]


def test_a_script_gets_the_interpreter_that_the_inventory_names(local, runner, tmp_path):
    (tmp_path / "mod").write_text("#!/nowhere/frob\n# WANT_JSON\necho '{\"ran\": true}'\n")
    outcome = local("./mod", "-e", "ansible_frob_interpreter=/bin/sh", interpreter=runner)
    assert outcome.result["ran"]


def test_a_virtualenv_sees_its_packages(local, tmp_path):
    subprocess.run([tools.SYSTEM_PYTHON, "-m", "venv", "--without-pip", tmp_path / "v"], check=True)
    next(tmp_path.glob("v/lib/*/site-packages")).joinpath("only_here.py").write_text("X = 7\n")
    (tmp_path / "mod.py").write_text(
        "#!/usr/bin/python\nfrom ansible.module_utils.basic import AnsibleModule\n"
        "import only_here\nAnsibleModule({}).exit_json(x=only_here.X)\n")
    assert local("./mod.py", interpreter=tmp_path / "v/bin/python").result["x"] == 7


def test_an_interpreter_is_an_odd_path_or_a_command_line(local, tmp_path):
    python = tmp_path / "it's my $(python)"
    python.symlink_to(tools.SYSTEM_PYTHON)
    module = shell_module(tmp_path, """echo '{"ran": true}'""")
    outcome = local(module, "--keep-remote-files", interpreter=python)
    assert "on the hosts' disks" in outcome.stderr
    assert json.loads(subprocess.check_output([outcome.event["kept"]]))["ran"]
    assert local(module, interpreter=f"/usr/bin/env {tools.SYSTEM_PYTHON}").result["ran"]


def test_a_python_without_zlib_gets_stored_members(local, tmp_path):
    (tmp_path / "blocked").mkdir()
    (tmp_path / "blocked/sitecustomize.py").write_text("import sys\nsys.modules['zlib'] = None\n")
    outcome = local("ping", "--keep-remote-files", interpreter=tools.SYSTEM_PYTHON,
                    env={"PYTHONPATH": str(tmp_path / "blocked")})
    assert outcome.result["ping"] == "pong"
    assert {member.compress_type for member in ZipFile(outcome.event["kept"]).infolist()} == {0}


def test_a_python_script_gets_python_whatever_ran_before(modball, tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "library/own.py").write_text("#!/nowhere/python\n# WANT_JSON\nprint('{}')\n")
    (tmp_path / "play.yml").write_text(
        "- {hosts: localhost, gather_facts: no, tasks: [ping: {}, own: {}]}")
    outcome = modball("play", "play.yml", "--json", "--prefer-native")
    assert [(event["runner"], event["status"]) for event in outcome.results] == \
        [("stub", "ok"), ("python", "ok")]


def test_a_variable_is_never_pasted_into_an_expression(local):
    outcome = local("debug", "-a", "var={{ text }}", "-e", "text=6*7")
    assert outcome.status == 2 and "a variable's name" in outcome.result["msg"]
    assert local("assert", "-a", as_args(that="n == '1'", success_msg="{{ n }}"), "-e",
                 "n=1").result["msg"] == "1"


def test_a_missing_interpreter_is_named(local):
    outcome = local("ping", interpreter="/no/such/python")
    assert outcome.status == 2 and "/no/such/python: not found" in outcome.result["msg"]
    assert "--interpreter" in outcome.result["msg"]


def test_with_no_ansible_the_native_module_serves(modball):
    outcome = modball("run", "localhost", "-m", "ping", "--json", "--ansible-root", "none")
    assert (outcome.event["runner"], outcome.result["ping"]) == ("stub", "pong")


def test_prefer_native_only_when_every_argument_is_supported(local, tmp_path):
    def runner_for(args):
        return local("file", "-a", f"path={tmp_path} {args}", "--prefer-native",
                     interpreter="auto").event["runner"]
    assert (runner_for("state=directory"), runner_for("setype=tmp_t")) == ("stub", "python")


@pytest.mark.parametrize("args, served_by", [
    ("gather_subset=!all,!min,!facter,user_id", "stub"),
    ("gather_subset=!all,!min,loadavg", "python"),
    ('{"gather_subset": ["!all", "!min", "loadavg"]}', "python")])
def test_prefer_native_looks_at_the_subsets_of_setup(local, args, served_by):
    event = local("setup", "-a", args, "--prefer-native", interpreter="auto").event
    assert (event["status"], event["runner"]) == ("ok", served_by)


def test_the_stub_refuses_a_python_module_by_name(local):
    outcome = local("getent", "-a", "database=passwd")
    assert outcome.status == 2 and "getent is a Python module" in outcome.result["msg"]


@pytest.fixture(scope="module")
def odd_machine(tmp_path_factory):
    """No /usr/bin/python3; a home that is noexec and another that is full."""
    folder = tmp_path_factory.mktemp("odd")
    machine = Machine(folder / "machine", users=("alice", "bob", "carol"), mounts=[
        "cp -L /usr/bin/python3 /home/python", "mount --bind /bin/false /usr/bin/python3",
        "mount -t tmpfs -o noexec,mode=777 tmpfs /home/bob",
        "mount -t tmpfs -o size=16k,mode=777 tmpfs /home/carol",
        "mount -t tmpfs tmpfs /var/tmp"])
    with Sshd(folder / "plain", machine) as plain, \
            Sshd(folder / "own", machine, env={"PATH": "/home/alice/bin:/usr/bin:/bin"}) as own:
        (own.home / "bin").mkdir()
        (own.home / "bin/python3").write_text("#!/bin/sh\nexit 7\n")
        (own.home / "bin/python3").chmod(0o755)
        (own.home / "bin/python3.9").symlink_to("/home/python")
        for name in ("python3.14", "python3.13", "python3.12", "python3.11", "python3.10"):
            (own.home / "bin" / name).symlink_to("/bin/false")
        yield plain, own


def test_each_host_gets_its_own_discovery(modball, odd_machine, tmp_path):
    plain, own = odd_machine
    (tmp_path / "hosts").write_text("".join(
        f"{name} ansible_host=127.0.0.1 ansible_port={server.port} "
        f"ansible_ssh_private_key_file={server.key}\n"
        for name, server in (("plain", plain), ("own", own))))
    (tmp_path / "known").write_text(plain.known_hosts.read_text() + own.known_hosts.read_text())
    flags = ["-i", "hosts", *own.login, "--known-hosts", "known", "--json", "-vvv"]
    outcome = modball("run", "all", *flags, "-m", "ping")
    assert {event["host"]: event["runner"] for event in outcome.results} == \
        {"plain": "stub", "own": "python"}, outcome
    assert "<own> INTERPRETER /home/alice/bin/python3.9" in outcome.stderr

    message = modball("run", "plain", *flags, "-m", "getent", "-a", "database=passwd").result["msg"]
    assert "no usable Python (/usr/bin/python3: it exited with status 1" in message


def test_an_interpreter_in_another_users_home(modball, odd_machine):
    outcome = modball("run", "all", *odd_machine[1].flags, "-u", "root", "-m", "ping", "-vvv",
                      "--interpreter", "~alice/bin/python3.9")
    assert outcome.status == 0 and "/home/alice/bin/python3.9" in outcome.stderr, outcome


def test_raw_inherits_no_descriptor_of_the_caller(modball, tmp_path):
    with open(tmp_path / "lock", "w") as lock:
        outcome = modball("run", "localhost", "-m", "raw", "-a", "ls -l /proc/self/fd", "--json",
                          pass_fds=[lock.fileno()])
    assert " 1 -> " in outcome.result["stdout"] and lock.name not in outcome.result["stdout"]


def test_noexec_stops_only_what_must_be_executed(modball, odd_machine):
    def ping(*flags):
        return modball("run", "all", *odd_machine[0].flags, "-u", "bob", "-m", "ping", "--json",
                       "-vvv", *flags)
    assert "PUT /home/bob/.ansible/tmp/" in ping("--interpreter", "/home/python").stderr
    moved = ping("--interpreter", "stub")
    assert moved.status == 0 and "PUT /var/tmp/" in moved.stderr
    refused = ping("--interpreter", "stub", "--remote-tmp", "~/t")
    assert refused.status == 2 and "/home/bob/t: it is mounted noexec" in refused.result["msg"]


@pytest.mark.parametrize("interpreter", ["/home/python", "stub"])
def test_a_full_disk_fails_only_a_named_root_and_leaves_nothing(modball, odd_machine, interpreter):
    flags = [*odd_machine[0].flags, "-u", "carol", "--json", "--interpreter", interpreter]
    assert modball("run", "all", *flags, "-m", "ping").status == 0
    outcome = modball("run", "all", *flags, "-m", "ping", "--remote-tmp", "~/.ansible/tmp")
    assert (outcome.status, outcome.event["status"]) == (2, "failed")
    assert "/home/carol/.ansible/tmp" in outcome.result["msg"]
    assert "No space left on device" in outcome.result["msg"]
    listed = modball("run", "all", *flags, "-m", "raw", "-a", "ls -A ~/.ansible/tmp")
    assert listed.result["stdout"] == ""


def test_without_a_usable_home_the_next_root_serves(local, runner, tmp_path):
    (tmp_path / "spare").mkdir()
    outcome = local("ping", "-vvv", interpreter=runner,
                    env={"HOME": "/dev/null/home", "TMPDIR": str(tmp_path / "spare")})
    assert outcome.status == 0 and f"PUT {tmp_path}/spare/modball-task-" in outcome.stderr
    assert leftovers(tmp_path / "spare") == []


def test_an_unusable_remote_tmp_is_explained(local, runner):
    outcome = local("ping", "--remote-tmp", "/dev/null/x", interpreter=runner)
    assert outcome.status == 2 and "/dev/null/x: Not a directory" in outcome.result["msg"]


def test_remote_tmp_is_text_but_for_its_variables(local, runner, tmp_path):
    odd = "a 'b\" $(touch pwned) `touch pwned` *;"
    outcome = local("ping", "--remote-tmp", f"{tmp_path}/${{LANG}}/{odd}", interpreter=runner)
    assert outcome.status == 0, outcome
    assert leftovers(tmp_path / "C.UTF-8") == [odd] and not (tmp_path / "pwned").exists()


def test_an_unknown_cpu_lists_the_stubs_before_any_upload(local, modball, tmp_path):
    (tmp_path / "uname").write_text("#!/bin/sh\necho Linux vax\n")
    (tmp_path / "uname").chmod(0o755)
    outcome = local("ping", env={"PATH": f"{tmp_path}:{tools.SYSTEM_PATH}"})
    assert outcome.status == 2 and "vax" in outcome.result["msg"]
    assert tools.NATIVE_ARCH in outcome.result["msg"] and leftovers(modball.home) == []


def test_the_remote_cache_is_verified_and_cleaned(local, modball):
    def uploads():
        outcome = local("ping", "--remote-cache", "-vvv")
        assert outcome.status == 0, outcome
        return "PUT the stub" in outcome.stderr
    assert [uploads(), uploads()] == [True, False]
    cached, = (modball.home / ".ansible/tmp/modball-cache").iterdir()
    os.truncate(cached, 5000)
    assert [uploads(), uploads()] == [True, False]
    modball("clean", "localhost", "--interpreter", "stub")
    assert leftovers(modball.home / ".ansible/tmp") == []


@pytest.mark.parametrize("shell", ["tcsh -f", "fish", "zsh -f", "dash", "busybox ash"])
def test_any_login_shell_and_its_noise(modball, tmp_path, shell):
    need_program(shell.split()[0])
    forced = ("echo '[ hi ]'; echo {}; echo warn >&2; printf half; "
              f'{shell} -c "$SSH_ORIGINAL_COMMAND"; echo bye')
    with Sshd(tmp_path / "sshd", config=[f"ForceCommand {forced}"]) as sshd:
        flags = [*sshd.flags, "--json", "--interpreter", "stub"]
        outcome = modball("run", "all", *flags, "-m", "ping", "-vvv")
        assert outcome.result["ping"] == "pong" and "[ hi ]" in outcome.stderr
        raw = modball("run", "all", *flags, "-m", "raw", "-a", "printf a; printf b >&2").result
        assert (raw["stdout"], raw["stderr"]) == ("a", "b")


@pytest.mark.parametrize("words, complaint", [
    (["-m", "pnig"], "did you mean"),
    (["-m", "ping", "-a", '{"data": }'], "column 10"),
    (["-m", "ansible.windows.win_reboot"], "Windows"),
    (["-m", "copy", "-a", "contnet=a dest=b"], "did you mean 'content'"),
    (["-m", "./broken.py"], "no_such_helper"),
    ([], "command needs a command"),
    (["-m", "ping", "-B", "soon"], "-B takes a number"),
    (["-m", "ping", "--max-output", "0"], "'0' is not a size"),
])
def test_bad_input_stops_before_any_host(modball, tmp_path, words, complaint):
    (tmp_path / "broken.py").write_text(
        "#!/usr/bin/python\nfrom ansible.module_utils.no_such_helper import x\n")
    outcome = modball("run", "localhost", "--json", *words)
    assert (outcome.status, outcome.stdout) == (1, "") and complaint in outcome.stderr, outcome
    assert leftovers(modball.home) == []


def test_unreachable_beats_failed(modball, tmp_path):
    (tmp_path / "hosts").write_text(
        "here ansible_connection=local ansible_python_interpreter=stub\n"
        "gone ansible_host=127.0.0.1 ansible_port=1\n")
    outcome = modball("run", "all", "-i", "hosts", "--ssh-config", "none", "-a", "false", "--json")
    assert outcome.status == 4
    assert {event["host"]: event["status"] for event in outcome.results} == \
        {"here": "failed", "gone": "unreachable"}


def test_arguments_are_templated_for_each_host(modball):
    outcome = modball("run", "all", "-i", "a,b,", "-c", "local", "--interpreter", "stub", "--json",
                      "-m", "ping", "-a", as_args(data="I am {{ inventory_hostname }}"))
    assert sorted(event["result"]["ping"] for event in outcome.results) == ["I am a", "I am b"]


def test_more_hosts_than_the_file_limit_allows_at_once(modball):
    hosts = "".join(f"h{number}," for number in range(30))
    outcome = modball("run", "all", "-i", hosts, "-c", "local", "--interpreter", "stub", "--json",
                      "-m", "ping", prefix=["sh", "-c", 'ulimit -n 90; exec "$@"', "sh"])
    assert [event["status"] for event in outcome.results] == ["ok"] * 30
