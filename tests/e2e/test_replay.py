"""Keeping what fails, and working on an exploded payload with no other host."""
import json
import os
import resource
import subprocess
from pathlib import Path

import pytest

from support.debugging import (QUOTA, SHELL_MODULE, SIZES, add_collection, add_module,
                               compile_module, replace_in)
from support.packing import manifest, members, pack, write_tree
from support.projects import ansible
from support.tools import BUILD, ansible_version, is_alive, leftovers, need_program, wait_until


def exploded(modball, *words, to="work"):
    assert modball("explode", pack(modball, *words), "-o", to).status == 0
    return modball.cwd / to


def play(modball, tasks, *flags, **settings):
    (modball.cwd / "site.yml").write_text(
        json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    return modball("play", "site.yml", *flags, **settings)


def test_only_a_final_failure_is_kept(modball, runner):
    done = play(modball, [dict(task, ignore_errors=True) for task in [
        {"name": "fine", "command": "true"},
        {"name": "forgiven", "command": "false", "failed_when": False},
        {"name": "blamed", "command": "true", "failed_when": True},
        {"name": "second try", "shell": "test -e once || ! touch once", "retries": 1, "delay": 0},
        {"name": "given up", "command": "false", "retries": 2, "delay": 0},
        {"name": "one item", "command": "{{ item }}", "loop": ["true", "false", "true"]},
        {"name": "copied", "copy": {"content": "x", "dest": "copy"}},
        {"name": "hidden", "command": "false", "no_log": True, "environment": {"KEY": "hunter2"}},
    ]], "--keep-failed", "--json", "--interpreter", runner)
    kept = {event["task"]: event["kept"] for event in done.results if "kept" in event}
    assert list(kept) == ["blamed", "given up", "one item", "hidden"], done
    listed = modball("kept", "localhost", "--json", "--interpreter", runner).result["kept"]
    assert {entry["task"]: entry["path"] for entry in listed} == kept and len(listed) == 4
    assert len(os.listdir(modball.home / ".ansible/tmp")) == 4
    assert leftovers(Path(kept["hidden"]).parent) == ["command.modball", "modball-kept.json"]


@pytest.mark.parametrize("flag, stays", [("--keep-failed", False), ("--keep-remote-files", True)])
def test_a_killed_controller_leaves_only_what_was_asked_for(modball, runner, flag, stays):
    started = modball.cwd / "started"
    add_module(modball.cwd, "waits", f"#!/bin/sh\ntouch '{started}'\nexec sleep 600\n")
    with subprocess.Popen([BUILD / "modball", "run", "localhost", "-m", "waits", flag,
                           "--interpreter", runner], cwd=modball.cwd, env=modball.env) as process:
        wait_until(started.exists, "the module runs")
        [task] = (modball.home / ".ansible/tmp").glob("modball-kept-*")
        process.kill()
    wait_until(lambda: not is_alive(task.name.split("-")[3]), "the runner has left")
    assert task.exists() == stays


def test_a_host_explodes_and_executes_with_the_environment(modball, runner):
    add_module(modball.cwd, "sized", SHELL_MODULE)
    kept = play(modball, [{"sized": {"size": "small"}, "environment": {"SITE": "oslo"}}],
                "--keep-remote-files", "--json", "--interpreter", runner).event["kept"]

    def command(*words):
        return subprocess.run([kept, *words], capture_output=True, text=True, env=modball.env)

    assert command("explode").returncode == 0
    assert json.loads(command("execute").stdout)["site"] == "oslo"
    assert "+ [ small = small ]" in command("execute", "--pdb").stderr
    wrapped = command("execute", "--wrap", """sh -c 'echo "$1"; cat "$3"' 'a name'""").stdout
    assert wrapped.startswith("/bin/sh\nsize=small ")
    assert "usage" in command("execute", "--wrap").stdout
    assert "cannot run absent" in command("execute", "--wrap", "absent").stdout


def test_execute_stops_post_mortem_and_wraps_python(modball, bare_python):
    add_collection(modball.cwd)
    work = exploded(modball, QUOTA, "-a", "size=2g")
    write_tree(work, {"environment": '{"PYTHONOPTIMIZE": "1"}'})
    execute = ["execute", "work", "--interpreter", bare_python]
    done = modball(*execute, "--pdb", input="import sys\np unit, sys.flags.optimize\nq\n")
    assert done.status == 1 and "('g', 1)" in done.stdout, done

    write_tree(work, {"args": '{"ANSIBLE_MODULE_ARGS": {"size": "1K"}}'})
    for wrapper in "env", f"{bare_python} -X importtime":
        done = modball(*execute, "--wrap", wrapper)
        assert json.loads(done.stdout)["bytes"] == 1024
        assert ("import time:" in done.stderr) == ("importtime" in wrapper)

    (work / "environment").unlink()
    write_tree(work, {"__main__.py": "raise SystemExit('one that takes no flags')"})
    assert json.loads(modball(*execute, "--pdb").stdout)["bytes"] == 1024


def test_a_native_module_is_wrapped_and_replayed(modball):
    kept = modball("run", "localhost", "-m", "ping", "-a", "data=first", "--interpreter", "stub",
                   "--keep-remote-files", "--json").event["kept"]
    assert modball("explode", f"localhost:{kept}").status == 0
    done = modball("execute", "debug_dir", "--wrap", """sh -c 'echo round >&2; exec "$@"' sh""")
    assert (json.loads(done.stdout)["ping"], done.stderr) == ("first", "round\n")
    done = modball("run", "localhost", "-m", "./debug_dir", "-a", "data=second", "--json")
    assert (done.event["runner"], done.result["ping"]) == ("stub", "second")


def test_an_edited_shebang_counts(modball, runner):
    add_module(modball.cwd, "which", '#!/bin/sh\necho "{\\"bash\\": \\"${BASH_VERSION:+yes}\\"}"\n')
    work = exploded(modball, "which")
    replace_in(work / "module/which", "#!/bin/sh", f"#!{need_program('bash')} -e")
    replace_in(work / "args", "{", '{"interpreter": "/bin/sh", ')
    assert modball("execute", "work", "--interpreter", runner).stdout == '{"bash": "yes"}\n'
    done = modball("run", "localhost", "-m", "./work", "--interpreter", runner, "--json")
    assert done.result["bash"] == "yes"


def test_the_core_is_the_modules(modball, runner):
    pattern = Path("/proc/sys/kernel/core_pattern").read_text()
    limit = resource.getrlimit(resource.RLIMIT_CORE)[1]
    if "/" in pattern or "|" in pattern or limit == 0:
        pytest.skip("this kernel puts no core in the working directory")
    compile_module(modball.cwd / "library/gauge")
    exploded(modball, "gauge")
    allowing = modball.env.get("ASAN_OPTIONS", "") + ":disable_coredump=0"
    done = modball("execute", "work", "--interpreter", runner, env={"ASAN_OPTIONS": allowing},
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (limit, limit)))
    [core] = modball.cwd.glob("core*")
    assert done.status == -11 and b"/gauge.args" in core.read_bytes()
    assert b"CORE" in core.read_bytes()[:8192] and b"\0gauge\0" in core.read_bytes()[:8192]


def test_a_folder_is_packed_again_and_run(modball, bare_python):
    add_collection(modball.cwd)
    work = exploded(modball, QUOTA, "-a", "size=2g")
    replace_in(work / SIZES, "[unit]", "[unit.upper()]")
    write_tree(work, {"ansible/__pycache__/x.pyc": "", SIZES + "~": "", "notes": "",
                      "environment": '{"A": "b"}'})
    again = pack(modball, "./work", to="again")
    assert sorted(members(again)) == sorted(members(modball.cwd / "payload"))
    assert manifest(again)["core"] != manifest(modball.cwd / "payload")["core"]
    assert json.loads((modball.cwd / "again.environment").read_text()) == {"A": "b"}

    def run(*words):
        return modball("run", "localhost", "--json", "--interpreter", bare_python, "-m", *words)

    assert run("./again").result["bytes"] == 2 << 30
    assert run("./work", "-a", "size=3k").result["bytes"] == 3 << 10
    assert run("./work", "-C").event["status"] == "skipped"
    replace_in(work / "args", '"_ansible_check_mode": false', '"_ansible_check_mode": true')
    assert run("./work").event["status"] == "skipped"
    assert run("work").status == 1  # with no slash, it is a module's name
    assert "not an exploded payload" in run("./collections").stderr
    again.write_bytes(again.read_bytes()[:-30])
    assert "its end is missing" in run(again.rename(again.with_suffix(".modball"))).stderr


def test_a_patch_has_new_files_and_exact_bytes_but_nothing_generated(modball):
    source = add_collection(modball.cwd)
    source.write_bytes(source.read_bytes().replace(b"\n", b"\r\n"))
    work = exploded(modball, QUOTA, "-a", "size=1K")
    assert modball("diff", "work").stdout == ""
    edits = {SIZES: source.read_bytes() + b"# \xe9\x0c\r\n# no newline",
             SIZES.replace("sizes", "fresh"): b"NEW = 1\n"}
    write_tree(work, {**edits, "ansible/__init__.py": "# made up\n", "__main__.py": "",
                      "args": "{"})
    assert "args is not valid JSON" in modball("diff", "work").stderr
    (work / "args").unlink()
    with open(modball.cwd / "patch", "w") as patch:
        assert modball("diff", "work", stdout=patch).status == 0
    assert (modball.cwd / "patch").read_bytes().count(b"\n+++ b/collections/") == 2
    assert b"made up" not in (modball.cwd / "patch").read_bytes()
    subprocess.run([need_program("patch"), "-p1", "--binary", "-i", "patch"], cwd=modball.cwd,
                   check=True)
    assert {name: (modball.cwd / "collections" / name).read_bytes() for name in edits} == edits


@pytest.mark.parametrize("key, value, message", [
    ("name", "./private.sh", "is not a module's name"),
    ("name", "private.sh", "is not a module's name"),
    ("file", "module/../../private.sh", "it lacks"),
    ("origin", "private.sh", ""),
])
def test_diff_opens_no_path_that_a_manifest_gives(modball, key, value, message):
    add_module(modball.cwd, "sized", SHELL_MODULE)
    write_tree(modball.cwd, {"private.sh": "#!/bin/sh\necho hunter2\n"})
    path = exploded(modball, "sized") / "manifest.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), key: value}))
    done = modball("diff", "work")
    assert (done.status, done.stdout) == (bool(message), "") and message in done.stderr


def test_the_scripts_and_binaries_that_ansible_keeps_open_and_run(modball):
    add_module(modball.cwd, "sized.sh", SHELL_MODULE)
    add_module(modball.cwd, "echo", '#!/bin/sh\n# WANT_JSON\ncat "$1"\n')
    add_module(modball.cwd, "pasted", "#!/bin/sh\necho '<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>'\n")
    compile_module(modball.cwd / "library/gauge")
    tasks = [{name: {"size": "small"}} for name in ("sized", "echo", "pasted", "gauge")]
    write_tree(modball.cwd, {"site.yml": json.dumps(
        [{"hosts": "localhost", "gather_facts": False, "ignore_errors": True, "tasks": tasks}])})
    ansible(modball, "ansible-playbook", "site.yml",
            env={"ANSIBLE_KEEP_REMOTE_FILES": "1", "ANSIBLE_REMOTE_TMP": f"{modball.cwd}/kept"})
    results = {}
    for path in modball.cwd.glob("kept/*/AnsiballZ_*"):
        name = path.stem.partition("_")[2]
        assert modball("explode", f"localhost:{path}", "-o", name).status == 0
        assert modball("inspect", path, "--json").events[0]["packed_by"] == "ansible"
        done = modball("execute", name, env={"MENDED": "1", "SITE": "s"})
        results[name] = json.loads(done.stdout)
    assert (results["sized"]["site"], results["gauge"]["depth"]) == ("s", 42)
    assert results["echo"]["size"] == results["pasted"]["size"] == "small"
    assert "this is a script" in modball("inspect", "library/echo").stderr


def test_tracebacks_are_lines_that_name_the_source(modball):
    source = add_collection(modball.cwd)
    run = ["run", "localhost", "-m", QUOTA, "-a", "size=2g"]
    lines = f'\n  File "{source}", line 6, in to_bytes\n    return int(number) * UNITS[unit]\n'
    assert lines in modball(*run, env={"ANSIBLE_DISPLAY_TRACEBACK": "error"}).stdout
    assert (lines in modball(*run).stdout) == (ansible_version() < (2, 19))

    add_module(modball.cwd, "warns.py", "from ansible.module_utils.basic import AnsibleModule\n"
               "module = AnsibleModule({})\nmodule.warn('mind')\nmodule.exit_json()\n")
    done = modball("run", "localhost", "-m", "warns", env={"ANSIBLE_DISPLAY_TRACEBACK": "always"})
    assert "mind" in done.stderr and ("line 3" in done.stderr) == (ansible_version() >= (2, 19))
