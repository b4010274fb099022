"""make install, and programs that are built against the installed libmodball."""
import fcntl
import json
import os
import re
import select
import shlex
import signal
import subprocess

import pytest

from support import tools
from support.tools import BUILD, SOURCE, need_program, wait_until

OK, HOSTS_FAILED, CANCELLED, INVALID, NOT_FOUND, UNSUPPORTED, NO_MEMORY, SYSTEM = range(8)
HEADER = SOURCE / "src/modball.h"
RELEASED_HEADER = SOURCE / "tests/e2e/fixtures/release-0.1/modball.h"
STUB = ("set", "interpreter_python", "stub")
PARENT = ("shell", {"cmd": "cut -d' ' -f4 /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/stat"})


def output(*command, **settings):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **settings).stdout


class Installed:
    """The build, installed under a staging folder."""

    def __init__(self, stage):
        self.stage = stage
        self.make("install")
        self.library = next(stage.rglob("libmodball.so"))
        self.stubs = next(stage.rglob("modball-stub-" + tools.NATIVE_ARCH)).parent

    def make(self, target):
        env = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
        with open(BUILD / "config.status") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            output("make", "-s", "-C", BUILD, target, f"DESTDIR={self.stage}", env=env)

    def cc(self, *words):
        """Uses the build's compiler and flags, so that a sanitized library gets its runtime."""
        build = dict(re.findall(r"^(CC|CFLAGS|LDFLAGS) = (.*)", (BUILD / "Makefile").read_text(),
                                re.M))
        output(*shlex.split("{CC} {CFLAGS} {LDFLAGS}".format(**build)), "-std=c11", "-Wall",
               "-Wextra", "-Werror", *words)

    def compile(self, source, program, *more):
        flags = output("pkg-config", "--cflags", "--libs", "modball", env=dict(
            os.environ, PKG_CONFIG_SYSROOT_DIR=self.stage, PKG_CONFIG_ALLOW_SYSTEM_CFLAGS="1",
            PKG_CONFIG_ALLOW_SYSTEM_LIBS="1", PKG_CONFIG_LIBDIR=self.library.parent / "pkgconfig"))
        self.cc(*more, source, "-o", program, *shlex.split(flags),
                f"-Wl,-rpath,{self.library.parent}")
        return program


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    return Installed(tmp_path_factory.mktemp("stage"))


@pytest.fixture(scope="session")
def driver(installed, tmp_path_factory):
    return installed.compile(SOURCE / "tests/e2e/library_driver.c",
                             tmp_path_factory.mktemp("driver") / "driver", "-D_GNU_SOURCE",
                             "-pthread")


class Library:
    """Makes calls through library_driver.c."""

    def __init__(self, driver, installed, modball):
        self.driver, self.modball = driver, modball
        self.env = dict(modball.env, MODBALL_STUB_DIR=str(installed.stubs))

    def start(self, *calls, flags=(), prefix=()):
        words = ["\t".join(json.dumps(word) if isinstance(word, dict) else str(word)
                           for word in call) for call in [("load",), *calls]]
        return subprocess.Popen([*prefix, self.driver, *flags, *words], cwd=self.modball.cwd,
                                env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE, text=True)

    def finish(self, process, input=""):
        """Every run shows that the library printed nothing and left the process as it was."""
        done = self.modball.finish(process, input)
        assert (done.status, done.stderr) == (0, ""), done
        assert len({event["state"] for event in done.events if "state" in event}) == 1, done
        done.calls = [event for event in done.events if event["event"] == "call"][1:]
        done.codes = [call["code"] for call in done.calls]
        return done

    def __call__(self, *calls, **settings):
        return self.finish(self.start(*calls, **settings))


@pytest.fixture
def library(driver, installed, modball):
    return Library(driver, installed, modball)


def local_hosts(folder, *lines):
    (folder / "hosts").write_text("".join(f"{line} ansible_connection=local\n" for line in lines))
    return ("set", "inventory", "hosts")


def login(sshd, folder, names):
    return [("set", "inventory", sshd.inventory(folder / "hosts", names)),
            ("set", "remote_user", sshd.user), ("set", "private_key_file", sshd.key),
            ("set", "known_hosts", sshd.known_hosts), ("set", "ssh_config", "none"),
            ("set", "timeout", 60), STUB]


def test_install_and_uninstall(tmp_path):
    copy = Installed(tmp_path)
    paths = [str(path) for path in tmp_path.rglob("*")]
    for ending in ("/modball", "/modball.h", "/libmodball.so.0", "/pkgconfig/modball.pc",
                   "/man1/modball.1", "/man3/libmodball.3", "/bash-completion/completions/modball",
                   "/zsh/site-functions/_modball"):
        assert any(path.endswith(ending) for path in paths), ending
    copy.make("uninstall")
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == []


def functions_in(header):
    return re.findall(r"^(?!typedef)\w.*\b(modball_\w+)\(", header.read_text(), re.M)


def declarations_in(header):
    """Each prototype, typedef and enumerator with its value."""
    code = re.sub(r"/\*.*?\*/|^#[^\n]*", "", header.read_text(), flags=re.M | re.S)
    return {" ".join(part.split()) for part in re.split(r"[;{}]|(?<=\d),", code)}


def test_what_was_released_is_still_declared():
    released = declarations_in(RELEASED_HEADER)
    assert {"MODBALL_SYSTEM = 7", "struct modball *modball_new(void)"} < released
    assert released <= declarations_in(HEADER)


def test_exports_are_those_of_the_header_and_the_manual(installed):
    symbols = output(need_program("nm"), "-D", "--defined-only", installed.library)
    exported = re.findall(r" [^A] (\S+)$", symbols, re.M)
    declared, released = functions_in(HEADER), functions_in(RELEASED_HEADER)
    assert sorted(exported) == sorted(f"{name}@@MODBALL_0.{1 if name in released else 2}"
                                      for name in declared)
    manual = (SOURCE / "man/libmodball.3").read_text()
    assert all(re.search(rf"^\.F[no] {name}\b", manual, re.M) for name in declared)


def test_example_in_the_manual(installed, library, tmp_path, runner):
    tools.ansible_root()
    manual = next(installed.stage.rglob("libmodball.3"))
    (tmp_path / "example.c").write_text(output(SOURCE / "build-aux/manual-example", manual))
    example = installed.compile(tmp_path / "example.c", tmp_path / "example", "-pedantic")
    shown = output(example, "localhost,", cwd=tmp_path,
                   env=dict(library.env, ANSIBLE_PYTHON_INTERPRETER=runner))
    assert shown == "localhost ok: pong\nlocalhost changed: Linux\n" and shown in manual.read_text()
    assert json.loads(output(tmp_path / "ping.pyz", env=library.env))["ping"] == "pong"


def test_a_program_that_was_built_against_the_first_release(installed, library, tmp_path):
    """It is linked to a library with only that release's name and symbols, and runs with ours."""
    names = functions_in(RELEASED_HEADER)
    (tmp_path / "old.c").write_text("".join(f"void {name}(void) {{}}\n" for name in names))
    (tmp_path / "old.sym").write_text("MODBALL_0.1 { global: modball_*; local: *; };")
    installed.cc("-shared", "-fPIC", tmp_path / "old.c", "-Wl,-soname,libmodball.so.0",
                 f"-Wl,--version-script={tmp_path}/old.sym", "-o", tmp_path / "old.so")
    installed.cc(RELEASED_HEADER.with_name("example.c"), "-I", RELEASED_HEADER.parent,
                 tmp_path / "old.so", f"-Wl,-rpath,{installed.library.parent}",
                 "-o", tmp_path / "example")
    tools.ansible_root()
    shown = output(tmp_path / "example", "localhost,", cwd=tmp_path,
                   env=dict(library.env, ANSIBLE_PYTHON_INTERPRETER="stub"))
    assert shown == "localhost ok: pong\nlocalhost changed: Linux\n"


@pytest.mark.parametrize("arch", ["", tools.NATIVE_ARCH])
def test_packs_the_same_bytes_as_the_command(library, modball, tmp_path, arch):
    tools.ansible_root()
    args = {"cmd": "echo {{ 1 }}"}
    assert library(("set", "check_mode", "yes"), ("pack", "shell", args, arch, "a")).codes == [0, 0]
    assert modball("pack", "shell", "-C", "-a", json.dumps(args), "-o", "b",
                   *(["--stub", arch] if arch else []), env=library.env).status == 0
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_arguments_are_never_templated(library):
    text = "{{ 6 * 7 }} {{ inventory_hostname }} {% if"
    done = library(STUB, ("run", "localhost", "ping", {"data": text}),
                   ("run", "localhost", "debug", {"msg": text}))
    assert [done.results[0]["result"]["ping"], done.results[1]["result"]["msg"]] == [text, text]


def test_fields_of_a_result(library):
    done = library(STUB, ("run", "localhost", "shell", {"cmd": "echo 'a\"b'; exit 3"}),
                   ("set", "no_log", "true"), ("run", "localhost", "shell", {"cmd": "echo secret"}))
    failed, hidden = done.results
    assert [failed[key] for key in ("host", "status", "number", "runner", "result.stdout",
                                    "result.rc", "kept", "unknown")] == [
        "localhost", "failed", 2, "stub", 'a"b', "3", None, None]
    assert float(failed["elapsed_ms"]) > 0
    assert done.codes == [OK, HOSTS_FAILED, OK, OK] and "1 failed" in done.calls[1]["error"]
    assert hidden["status"] == "changed" and "secret" not in done.stdout


def test_nested_fields(library, tmp_path):
    (tmp_path / "five").write_text("12345")
    value = {"list": ["x", {"n": None}], "ssh.service": {"state": "up"}, "7": True,
             "a.b": "long", "a": {"b": {"c": "short"}}}
    wanted = {"list.0": "x", "list.1": '{"n":null}', "list.1.n": "null", "7": "true",
              "ssh.service.state": "up", "a.b": "long", "a.b.c": "short",
              **dict.fromkeys(["list.2", "list.-1", "list." + "9" * 30, "list.", "list.0.0",
                               "list..0", "ssh", "absent.x", "", "."])}
    done = library(STUB, ("field", "result.stat.size"),
                   *(("field", "result.msg." + path) for path in wanted),
                   ("run", "localhost", "stat", {"path": str(tmp_path / "five")}),
                   ("run", "localhost", "debug", {"msg": value}),
                   ("set", "no_log", "true"), ("run", "localhost", "debug", {"msg": value}))
    stat, shown, hidden = done.results
    assert stat["result.stat.size"] == "5"
    assert {path: shown["result.msg." + path] for path in wanted} == wanted
    assert {hidden["result.msg." + path] for path in wanted} == {None}


def test_environment(library, runner):
    tools.ansible_root()
    show = 'printf "%s|%s|" "${TEXT-unset}" "${NUMBER-unset}"; ' + PARENT[1]["cmd"]
    shell = ("run", "localhost", "shell", {"cmd": show})
    text = "{{ 6 * 7 }} '$(id)' \u00e9"
    done = library(("set", "interpreter_python", runner), ("set", "verbosity", 4),
                   ("set", "environment", {"TEXT": text, "NUMBER": 7}),
                   ("set", "environment", {"TEXT": "refused", "A=B": ""}), shell,
                   ("run", "localhost", "raw", {"_raw_params": show}),
                   ("set", "environment", {"NUMBER": "8"}), shell,
                   ("set", "environment", {}), shell)
    seen = [result["result"]["stdout"].split("|") for result in done.results]
    assert [line[:2] for line in seen] == [[text, "7"], [text, "7"], ["unset", "8"], ["unset"] * 2]
    assert done.codes[3] == INVALID and "'A=B'" in done.calls[3]["error"]
    assert seen[0][2] == seen[3][2], "the link stays open"
    assert not any("$(id)" in event.get("line", "") for event in done.events)


def test_clean(library, modball):
    clean = ("clean", "localhost")
    done = library(STUB, ("set", "keep_remote_files", "true"), ("run", "localhost", "ping"),
                   ("set", "check_mode", "true"), clean, ("set", "check_mode", "false"),
                   ("set", "async", 60), ("field", "result.removed.0"), clean, clean)
    ping, first, second = done.results
    assert done.codes[4] == INVALID and "check_mode" in done.calls[4]["error"]
    assert done.codes[-2:] == [OK, OK] and (first["status"], second["status"]) == ("changed", "ok")
    assert first["result.removed.0"] == os.path.dirname(ping["kept"])
    assert tools.leftovers(modball.home / ".ansible/tmp") == []


def test_settings_reach_the_task(library, tmp_path):
    touch = ("run", "localhost", "file", {"path": str(tmp_path / "made"), "state": "directory"})
    done = library(STUB, ("set", "check_mode", "true"), ("set", "diff", "true"), touch,
                   ("set", "extra_vars", {"x": "{{ y }}"}), ("set", "verbosity", 3),
                   ("run", "localhost", "debug", {"var": "x"}), ("run", "localhost", "ping"))
    assert done.results[0]["result"]["diff"] and not (tmp_path / "made").exists()
    assert done.results[1]["result"]["x"] == "{{ y }}"
    assert any(event["event"] == "log" and event["level"] == 3 for event in done.events)


def test_errors_are_values_and_the_handle_lives_on(library):
    refusals = [
        (("set", "froks", 2), NOT_FOUND, "did you mean forks?"),
        (("set", "check_mod", 1), NOT_FOUND, "did you mean check_mode?"),
        (("null",), INVALID, ""),
        (("set", "forks", "many"), INVALID, "forks: 'many' is not a whole number"),
        (("set", "forks"), INVALID, "needs a name and a value"),
        (("set", "transport", "winrm"), UNSUPPORTED, "winrm"),
        (("set", "error_on_undefined_vars", "false"), UNSUPPORTED, "false"),
        (("set", "ask_pass", "true"), UNSUPPORTED, "ansible_password"),
        (("load",), INVALID, "must come before"),
        (("run", "localhost", "ping", "data=x"), INVALID, "must be a JSON object"),
        (("run", "localhost", "ping", "[]"), INVALID, "not a list"),
        (("run", "localhost", "no_such_module"), NOT_FOUND, "no_such_module"),
        (("run", "nobody", "ping"), NOT_FOUND, "no host matches 'nobody'"),
        (("run", "localhost"), INVALID, "needs a pattern and a module"),
        (("set", "enviroment", {}), NOT_FOUND, "did you mean environment?"),
        (("set", "environment", "A=b"), INVALID, "environment: the value must be a JSON object"),
        (("set", "environment", {"A": "\0"}), INVALID, "may not hold a NUL"),
        (("clean",), INVALID, "needs a pattern"),
        (("clean", "nobody"), NOT_FOUND, "no host matches 'nobody'"),
        (("pack", "ping", "", "vax", "out"), NOT_FOUND, "vax"),
        (("pack", "ping"), INVALID, "needs a module and a path"),
    ]
    done = library(STUB, *(call for call, _, _ in refusals),
                   ("run", "localhost", "ping", "", "reenter"))
    for (call, code, words), got in zip(refusals, done.calls[1:]):
        assert got["code"] == code and words in got["error"], (call, got)
    assert (done.event["status"], done.event["code"]) == ("ok", INVALID)
    assert (done.calls[-1]["code"], done.calls[-1]["error"]) == (OK, "")


def test_a_program_without_stdin_and_stderr(library):
    done = library(STUB, ("run", "localhost", "ping"),
                   prefix=["sh", "-c", 'exec "$@" <&- 2>&-', "sh"])
    assert done.result["ping"] == "pong"


def test_packing_into_a_pipe_whose_reader_leaves(library, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    process = library.start(("pack", "ping", "", tools.NATIVE_ARCH, "pipe"))
    (tmp_path / "pipe").open().close()
    call, = library.finish(process).calls
    assert (call["code"], call["error"]) == (SYSTEM, "cannot write pipe: Broken pipe")


def test_links_stay_open_between_tasks(library, sshd, tmp_path):
    before = sshd.log.read_text().count("Accepted publickey")
    done = library(*login(sshd, tmp_path, ["a", "b"]), ("run", "all", *PARENT),
                   ("set", "task_timeout", 100), ("run", "all", *PARENT))
    assert set(done.codes) == {OK} and len(done.results) == 4
    assert len({(result["host"], result["result.stdout"]) for result in done.results}) == 2
    assert sshd.log.read_text().count("Accepted publickey") == before + 2


@pytest.mark.parametrize("ending", ["killed", "silence"])
def test_a_link_that_ends_between_tasks_is_replaced(library, tmp_path, ending):
    note = ("run", "localhost", "shell", {"chdir": str(tmp_path), "cmd": f"""
        {PARENT[1]['cmd']} >runner; cut -d' ' -f4 /proc/$(cat runner)/stat >shell"""})
    process = library.start(STUB, ("set", "heartbeat", 4 if ending == "silence" else 120), note,
                            ("pause",), ("run", "localhost", "ping"))
    assert select.select([process.stdout], [], [], 60)[0]  # the driver flushes when it pauses
    runner = int((tmp_path / "runner").read_text())
    shell = int((tmp_path / "shell").read_text())
    if ending == "killed":
        os.kill(runner, signal.SIGTERM)
    wait_until(lambda: not tools.is_alive(shell), "the runner and the shell above it have gone")
    assert library.finish(process, "\n").results[-1]["status"] == "ok"


@pytest.mark.parametrize("how", ["cancel", "call cancel"])
def test_a_callback_cancels(library, modball, tmp_path, how):
    hosts = local_hosts(tmp_path, "a", "b", "later")
    script = ("if mkdir first; then until [ -s pid ]; do sleep 0.05; done; "
              "else echo $$ >pid; exec sleep 600; fi")
    done = library(STUB, hosts, ("set", "forks", 2),
                   ("run", "all", "shell", {"cmd": script, "chdir": str(tmp_path)}, how),
                   ("run", "later", "ping"))
    assert [result["status"] for result in done.results] == ["changed", "failed", "ok"]
    assert done.codes[-2:] == [CANCELLED, OK] and "1 of 3" in done.calls[-2]["error"]
    assert not tools.is_alive(int((tmp_path / "pid").read_text()))
    assert tools.leftovers(modball.home / ".ansible/tmp") == []


@pytest.mark.parametrize("how", ["from a thread", "from a signal"])
def test_cancelling_a_task_that_says_nothing(library, modball, tmp_path, how):
    pid = tmp_path / "pid"
    process = library.start(STUB, local_hosts(tmp_path, "a", "later"), ("set", "forks", 1),
                            ("set", "heartbeat", 3600), ("cancel", how),
                            ("run", "all", "shell", {"cmd": f"echo $$ >{pid}; exec sleep 600"}),
                            ("run", "later", "ping"))
    wait_until(lambda: pid.exists() and pid.read_text(), "the task has started")
    if how == "from a signal":
        process.send_signal(signal.SIGUSR1)
    done = library.finish(process, "\n")
    assert [result["status"] for result in done.results] == ["failed", "ok"]
    assert done.codes[-2:] == [CANCELLED, OK] and "1 of 2" in done.calls[-2]["error"]
    assert not tools.is_alive(int(pid.read_text()))
    assert tools.leftovers(modball.home / ".ansible/tmp") == []


def test_a_request_to_cancel_waits_for_the_next_task(library):
    ping, cancel = ("run", "localhost", "ping"), ("cancel",)
    done = library(cancel, cancel, STUB, ("run", "nobody", "ping"), ping, ping,
                   cancel, ("clean", "localhost"), ping, cancel)
    assert done.codes == [OK, OK, OK, NOT_FOUND, CANCELLED, OK, OK, CANCELLED, OK, OK], done
    assert [result["status"] for result in done.results] == ["ok", "ok"]


def test_more_hosts_than_the_file_limit_allows(library, tmp_path):
    done = library(STUB, local_hosts(tmp_path, "h[1:30]"), ("run", "all", "ping"),
                   prefix=["sh", "-c", 'ulimit -Sn 100 && exec "$@"', "sh"])
    assert [result["status"] for result in done.results] == ["ok"] * 30


def test_two_handles_in_two_threads(library, sshd, tmp_path):
    meet = f"cd {tmp_path}; : >met$$; until [ $(ls met* | wc -l) = 2 ]; do sleep 0.05; done"
    done = library(*login(sshd, tmp_path, ["a"]), ("run", "a", "shell", {"cmd": meet}),
                   *[("run", "a:localhost", "ping")] * 5, flags=["--threads"])
    assert set(done.codes) == {OK} and len(done.results) == 22


def test_callbacks_run_on_the_callers_own_stack(library):
    """Results, and the line that names the module, come from a task's coroutine."""
    done = library(STUB, ("set", "verbosity", 3), ("run", "localhost", "ping"), flags=["--threads"])
    callbacks = [event for event in done.events if event["event"] in ("result", "log")]
    assert len(done.results) == done.stdout.count("Using native module ping") == 2, done
    assert all(event["own_stack"] for event in callbacks), done


def test_vault_passwords(library, tmp_path):
    (tmp_path / "group_vars").mkdir()
    (tmp_path / "group_vars/all").symlink_to(SOURCE / "tests/fuzz/seeds/vault/plain")
    (tmp_path / "password").write_text("fuzz\n")
    show = ("run", "localhost", "debug", {"var": "a"})
    done = library(show, ("set", "ask_vault_pass", "yes"), ("set", "vault_password", "fuzz"), show,
                   ("set", "vault_password", "wrong"), show,
                   ("set", "vault_password_file", "password"), show)
    assert done.codes == [INVALID, UNSUPPORTED, OK, OK, OK, INVALID, OK, OK], done
    assert [event["result"]["a"] for event in done.results] == [1, 1]
