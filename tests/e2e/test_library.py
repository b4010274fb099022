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

    def compile(self, source, program, *more):
        """Uses the build's compiler and flags, so that a sanitized library gets its runtime."""
        build = dict(re.findall(r"^(CC|CFLAGS|LDFLAGS) = (.*)", (BUILD / "Makefile").read_text(),
                                re.M))
        flags = output("pkg-config", "--cflags", "--libs", "modball", env=dict(
            os.environ, PKG_CONFIG_SYSROOT_DIR=self.stage, PKG_CONFIG_ALLOW_SYSTEM_CFLAGS="1",
            PKG_CONFIG_ALLOW_SYSTEM_LIBS="1", PKG_CONFIG_LIBDIR=self.library.parent / "pkgconfig"))
        output(*shlex.split("{CC} {CFLAGS} {LDFLAGS}".format(**build)), "-std=c11", "-Wall",
               "-Wextra", "-Werror", *more, source, "-o", program, *shlex.split(flags),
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


def test_exports_are_those_of_the_header_and_the_manual(installed):
    symbols = output(need_program("nm"), "-D", "--defined-only", installed.library)
    exported = re.findall(r" [^A] (\S+)$", symbols, re.M)
    declared = re.findall(r"^(?!typedef)\w.*\b(modball_\w+)\(",
                          (SOURCE / "src/modball.h").read_text(), re.M)
    assert sorted(exported) == sorted(f"{name}@@MODBALL_0.1" for name in declared)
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


def test_a_callback_cancels(library, modball, tmp_path):
    hosts = local_hosts(tmp_path, "a", "b", "later")
    script = ("if mkdir first; then until [ -s pid ]; do sleep 0.05; done; "
              "else echo $$ >pid; exec sleep 600; fi")
    done = library(STUB, hosts, ("set", "forks", 2),
                   ("run", "all", "shell", {"cmd": script, "chdir": str(tmp_path)}, "cancel"),
                   ("run", "later", "ping"))
    assert [result["status"] for result in done.results] == ["changed", "failed", "ok"]
    assert done.codes[-2:] == [CANCELLED, OK] and "1 of 3" in done.calls[-2]["error"]
    assert not tools.is_alive(int((tmp_path / "pid").read_text()))
    assert tools.leftovers(modball.home / ".ansible/tmp") == []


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
