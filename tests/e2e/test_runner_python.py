"""What only the Python runner does: its loader, and a fork that is only a faster exec."""
import json
import marshal
import os
import re
import stat
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import pytest

from support import tools
from support.link import MARK, frame, loader_command, make_zip, program_members
from support.runners import other_pythons
from support.tiny import PROBE, evaluate, tiny

PRELUDE = """
import atexit, json, os, sys
from ansible.module_utils import basic
module = basic.AnsibleModule({"data": {"type": "raw"}})
"""
FORCE_EXEC = {"PYTHONANYTHING": "1"}


@pytest.fixture
def link(launch, bare_python):
    return launch("python", [bare_python]).hello()


@pytest.fixture
def pack(modball, tmp_path):
    """The payload of a builtin module, or of a module whose source follows PRELUDE."""
    def pack_one(module, **args):
        tools.ansible_root()
        if not module.isidentifier():
            (tmp_path / "probe.py").write_text(PRELUDE + module)
            module = tmp_path / "probe.py"
        packed = modball("pack", module, "-a", json.dumps(args), "-o", "packed")
        assert packed.status == 0, packed
        return (tmp_path / "packed").read_bytes()

    return pack_one


def test_the_loader_fits_any_command_line():
    text = loader_command([])[1]
    assert len(text) < 2000 and not set(text) & set("'\\!")


def test_the_loader_runs_only_what_carries_its_mark():
    def load(mark):
        return subprocess.run(loader_command([tools.SYSTEM_PYTHON]), text=True, capture_output=True,
                              input=f"{mark} source 10\nprint(6*7)").stdout.split()
    assert "42" in load(MARK) and "42" not in load("x" * len(MARK))


@pytest.mark.parametrize("python", [tools.SYSTEM_PYTHON, *other_pythons()])
def test_an_unfit_python_leaves_stdin_alone(python, tmp_path):
    (tmp_path / "json.py").write_text("raise ImportError('no module named json')")

    def load(minimum, **env):
        return subprocess.run(["sh", "-c", '"$@"; echo $?; cat', "sh",
                               *loader_command([python], minimum)], input="unread", text=True,
                              capture_output=True, cwd=tmp_path, env=env).stdout.split("\n")

    blank, marker, *rest = load("3.99")
    assert (blank, rest) == ("", ["1", "unread"])
    assert marker.startswith(f"{MARK} unfit Python ") and marker.endswith(" is older than 3.99")
    assert load("2.7", PYTHONPATH=str(tmp_path))[1] == f"{MARK} unfit no module named json"
    assert load("2.7")[1].startswith(f"{MARK} python "), "the cwd is on the import path"


@pytest.mark.parametrize("python", [tools.SYSTEM_PYTHON, *other_pythons()])
def test_forks_from_source_on_each_python(launch, python, tmp_path):
    (tmp_path / "planted.py").touch()
    link = launch("python", [python], program=None).hello()
    assert link.marker[2].endswith("0d0a") and len(link.marker[2]) == 8
    assert evaluate(link, "sys.executable") == (link.ready["executable"], True)
    assert evaluate(link, "sys.version.split()[0]") == (link.ready["python"], True)
    assert b"planted" in link.run_payload(tiny("import planted")).stderr
    assert len({evaluate(link, "random.random()", "import random", basic="import random")[0]
                for _ in range(2)}) == 2


def test_a_python_without_zlib(launch, bare_python, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys; sys.modules['zlib'] = sys.modules['zipfile'] = None")
    link = launch("python", [bare_python], env={"PYTHONPATH": str(tmp_path)}, program=None).hello()
    assert link.marker[2] == "00000000", "it would be sent bytecode that it cannot inflate"
    assert not link.ready["inflate"]
    assert link.run_payload(tiny("print(1)", method=zipfile.ZIP_STORED)).stdout == b"1\n"
    stored = make_zip(program_members("echo 2", {}), method=zipfile.ZIP_STORED)
    assert link.run_payload(stored).stdout == b"2\n"


def test_live_output_is_not_counted(link):
    reply = link.run_payload(b"import os; os.write(int(os.environ['MODBALL_LIVE_FD']), b'x' * 99)",
                             live=True, max_output=10)
    assert (reply.live, reply.done["rc"], reply.done.get("cut")) == (b"x" * 99, 0, None)


def test_no_state_passes_between_tasks(link):
    state = "[os.getcwd(), os.umask(0o22), os.environ.get('LEAK'), hasattr(basic, 'leak')]"
    first = evaluate(link, state)
    evaluate(link, "0", "os.chdir('/'); os.umask(7); os.environ['LEAK'] = basic.leak = 'x'")
    assert evaluate(link, state) == first and first[1]


def test_an_environment_that_is_read_at_start_up_gets_an_exec(link, tmp_path):
    (tmp_path / "extra.py").write_text("value = 5")
    assert evaluate(link, "os.environ['A']", env={"A": "b"}) == ("b", True)
    assert evaluate(link, "extra.value", "import extra",
                    env={"PYTHONPATH": str(tmp_path)}) == (5, False)
    assert evaluate(link, "time.timezone", "import time", env={"TZ": "XXX-2"}) == (-7200, False)
    assert evaluate(link, "0", env={"LC_ALL": "C"}) == (0, False)
    assert evaluate(link, "0") == (0, True)
    assert link.run_payload(tiny(""), env={"A=": "b"}).done["error"]["step"] == "exec"


def test_packages_that_a_task_installs_are_seen_by_the_next(launch, tmp_path):
    subprocess.run([tools.SYSTEM_PYTHON, "-m", "venv", "--without-pip", tmp_path / "venv"],
                   check=True)
    site, = tmp_path.glob("venv/lib/*/site-packages")
    site.rmdir()  # as /usr/local's is missing on a new Red Hat system
    link = launch("python", [str(tmp_path / "venv/bin/python")], program=None).hello()
    link.send("C", bytes([1]) * 32 + b"held")
    optional = "try:\n    from fresh import VERSION\nexcept ImportError:\n    VERSION = None"
    assert evaluate(link, "basic.VERSION", basic=optional) == (None, True)
    link.run(f"mkdir {site}; echo VERSION=0 >{site}/fresh.py")
    assert evaluate(link, "basic.VERSION", basic=optional) == (0, True)
    link.run(f"mkdir {tmp_path}/src; echo VERSION=1 >{tmp_path}/src/fresh.py;"
             f"rm {site}/fresh.py; echo {tmp_path}/src >{site}/fresh.pth")
    assert evaluate(link, "basic.VERSION", basic=optional) == (1, True)

    link.open()
    link.write(frame("F", {"name": "data", "mode": 0o600}) + frame("U", bytes([1]) * 32))
    link.put(link.shell_payload(f"cat {link.dir}/data; rm {tmp_path}/venv/bin/python"))
    link.send("G")
    assert link.reply().stdout == b"held"
    assert link.run_payload(tiny("")).done["error"]["reason"] == "No such file or directory"
    assert link.run("echo alive").stdout == b"alive\n"


def test_a_change_to_the_settings_of_openssl_is_seen_by_the_next_task(launch, tmp_path):
    settings = tmp_path / "openssl.cnf"
    settings.touch()
    link = launch("python", [tools.SYSTEM_PYTHON], env={"OPENSSL_CONF": str(settings)}).hello()
    question = "ssl.OP_NO_TICKET in ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).options"
    core = "import ssl; ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)"
    assert evaluate(link, question, "import ssl", basic=core) == (False, True)
    settings.write_text("openssl_conf=a\n[a]\nssl_conf=b\n[b]\nsystem_default=c\n"
                        "[c]\nOptions=-SessionTicket\n")
    assert evaluate(link, question, "import ssl", basic=core) == (True, True)


def test_another_core_is_never_mixed_with_the_first(link):
    assert evaluate(link, "basic.N", basic="N = 1", core="1") == (1, True)
    assert evaluate(link, "basic.N", basic="N = 2", core="2") == (2, False)
    assert evaluate(link, "basic.N", basic="N = 2", core="2") == (2, True)


def test_a_core_that_fails_to_import_harms_only_its_task(link):
    reply = link.run_payload(tiny("", basic="print('noise'); raise SystemExit(9)"))
    assert (reply.stdout, reply.done["rc"]) == (b"noise\n", 9)
    assert link.run("echo alive").stdout == b"alive\n"


def test_compiled_code_is_kept_by_content(link):
    assert [evaluate(link, number)[0] for number in (1, 1, 1, 2, 2, 1)] == [1, 1, 1, 2, 2, 1]


def test_bytecode_frames(launch):
    link = launch("python", [sys.executable]).hello()

    def run(source, offered):
        link.open()
        link.put(tiny(source))
        for piece in offered[:9], offered[9:]:
            link.send("B", PROBE.encode() + b"\0" + piece)
        link.send("G")
        return link.reply().stdout

    code = zlib.compress(marshal.dumps(compile("print('bytecode'); exit()", "", "exec")))
    assert run("print('source')", code) == b"bytecode\n"
    assert link.run_payload(tiny("print('source')")).stdout == b"bytecode\n"
    assert run("print('edited')", code[:-20]) == b"edited\n"


def test_the_remote_cache(launch, bare_python, root, tmp_path):
    def run(**hello):
        return evaluate(launch("python", [bare_python]).hello(**hello), "6 * 7")[0]

    def files():
        return {path: (path.stat().st_ino, path.read_bytes()) for path in cache.iterdir()}

    cache = root / "modball-cache"
    assert run() == 42 and not cache.exists()
    assert run(cache=True) == 42 and stat.S_IMODE(cache.stat().st_mode) == 0o700
    first = files()
    assert run(cache=True) == 42 and files() == first

    for path, (_, data) in first.items():
        path.write_bytes(data[:-1] + b"?")
    with open(cache / "python-old", "wb") as old:
        old.truncate(65 << 20)
    os.utime(old.name, (1e9, 1e9))
    assert run(cache=True) == 42
    assert set(files()) == set(first)
    assert not any(data.endswith(b"?") for _, data in files().values())

    for path in first:
        path.unlink()
    cache.chmod(0o755)
    assert run(cache=True) == 42 and files() == {}


def test_memory_stays_flat_over_many_tasks(link):
    def resident_after(tasks):
        for _ in range(tasks):
            assert link.run_payload(payload).done["rc"] == 0
        return int(Path(f"/proc/{link.process.pid}/statm").read_text().split()[1]) * 4096

    payload = tiny("# " + os.urandom(30000).hex())
    before = resident_after(20)
    assert resident_after(80) - before < 1 << 20


WORLD = """
import inspect, signal, threading, time
from ansible.module_utils.common import process
unclosed = open(module.params["data"], "w")
unclosed.write("flushed")
scratch = __import__("tempfile").NamedTemporaryFile(dir=os.path.dirname(module.params["data"]))
atexit.register(sys.stderr.write, "at exit")
threading.Thread(target=lambda: (time.sleep(0.05), sys.stderr.write("thread, "))).start()
module.deprecate("old", version="99")
module.exit_json(
    paths=[__file__, basic.__file__, process.__file__, sys.modules["ansible"].__path__],
    source=inspect.getsource(process.get_bin_path)[:16], argv=sys.argv, path=sys.path,
    env=dict(os.environ, PYTHONANYTHING=""), fds=len(os.listdir("/proc/self/fd")),
    signals=[str(signal.getsignal(number)) for number in range(1, 32)],
    streams=[sys.stdin.read(), sys.stdout.isatty(), sys.stdout.encoding], name=__name__)
"""


def outcome(link, payload, **members):
    reply = link.run_payload(payload, **members)
    stdout, stderr = (text.decode().replace(str(link.dir), "DIR")
                      for text in (reply.stdout, reply.stderr))
    result = json.loads(stdout) if "{" in stdout else stdout
    if "exception" in result and isinstance(result["exception"], str):
        # A whole stack begins with the frames that started the module.
        result["exception"] = re.sub(r'(?s)^.*?(?=File "DIR[^"]*/ansible/)', "",
                                     result["exception"])
    return reply.done.get("rc"), result, stderr


@pytest.mark.modules
def test_fork_and_exec_see_the_same_world(link, pack, tmp_path):
    (tmp_path / "out").mkdir()
    link.run_payload(pack("ping"))
    payload = pack(WORLD, data=str(tmp_path / "out/file"))
    forked = outcome(link, payload)
    assert (forked[0], forked[2]) == (0, "thread, at exit")
    assert tools.leftovers(tmp_path / "out") == ["file"]
    assert (tmp_path / "out/file").read_text() == "flushed"
    assert forked == outcome(link, payload, env=FORCE_EXEC)


@pytest.mark.modules
def test_fork_and_exec_give_equal_results(link, pack):
    respawn = """
from ansible.module_utils.common import respawn
respawn.has_respawned() or respawn.respawn_module(sys.executable)
module.exit_json(respawned=True)"""
    for payload, status in [(pack("ping"), 0), (pack("ping", data="crash"), 1),
                            (pack("ping", unknown=1), 1), (pack("sys.exit('words')"), 1),
                            (pack("slurp", src=__file__), 0), (pack(respawn), 0)]:
        forked = outcome(link, payload)
        assert forked[0] == status
        assert forked == outcome(link, payload, env=FORCE_EXEC)
