"""What the tests need from the machine, and small helpers that they share."""
import functools
import glob
import json
import os
import platform
import shutil
import subprocess
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("MODBALL_BUILD", SOURCE)).resolve()
MODBALL = str(BUILD / "modball")
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
SYSTEM_PYTHON = "/usr/bin/python3"
NATIVE_ARCH = {"armv7l": "armv7", "mips": "mipsel"}.get(platform.machine(), platform.machine())
STUB_ARCH = os.environ.get("MODBALL_TEST_STUB", NATIVE_ARCH)

# qemu's name for each CPU, and the weakest model that it has of those that the stub claims.
EMULATED = {
    "x86_64": ("x86_64", "Opteron_G1"),
    "i686": ("i386", "pentium2"),
    "aarch64": ("aarch64", "cortex-a53"),
    "armv7": ("arm", "cortex-a8,neon=off"),
    "armv5": ("arm", "arm926"),
    "mips": ("mips", "4Kc"),
    "mipsel": ("mipsel", "4Kc"),
    "riscv64": ("riscv64", "sifive-u54"),
    "ppc64le": ("ppc64le", "power8"),
    "s390x": ("s390x", "qemu,vx=off,vxeh=off"),
}

# Sanitizer settings must reach the programs under test, which get a clean environment.
PASSED_ON = {key: value for key, value in os.environ.items() if key.endswith("SAN_OPTIONS")}


def need(present, what):
    """The way to skip for want of something. CI has everything, so there it is a failure."""
    if present:
        return present
    if os.environ.get("CI"):
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}")


def need_program(name):
    return need(shutil.which(name, path=SYSTEM_PATH), name)


def need_root():
    need(os.geteuid() == 0, "root")


def ansible_root():
    """The folder that holds the ansible package under test."""
    root = Path(os.environ.get("MODBALL_TEST_ANSIBLE_ROOT", "/usr/lib/python3/dist-packages"))
    need((root / "ansible/release.py").exists(), f"Ansible in {root}")
    return root


def ansible_program(name):
    """A command, such as ansible-playbook, of the installation under test."""
    for prefix in ansible_root().parents:
        if (prefix / "bin" / name).exists():
            return str(prefix / "bin" / name)
    return need(None, name)


def ansible_release():
    release = (ansible_root() / "ansible/release.py").read_text()
    return release.split("__version__ = ")[1].split()[0].strip("'\"")


def ansible_version():
    return tuple(int(part) for part in ansible_release().split(".")[:2])


@functools.lru_cache(maxsize=None)
def pythons():
    """Each Python on this machine by (major, minor): the system's, pyenv's, and those named in
    $MODBALL_TEST_PYTHONS."""
    pyenv = os.environ.get("PYENV_ROOT", os.path.expanduser("~/.pyenv"))
    paths = glob.glob(f"{pyenv}/versions/*/bin/python[23].*") + glob.glob("/usr/bin/python[23].*")
    paths += [os.path.realpath(path) for path in os.environ.get("MODBALL_TEST_PYTHONS", "").split()]
    found = {}
    for path in paths:
        major, _, minor = os.path.basename(path)[len("python"):].partition(".")
        if minor.isdigit():
            found[int(major), int(minor)] = path
    return dict(sorted(found.items()))


def stub_command(arch=None):
    """The argv prefix that runs a stub: this machine's, or $MODBALL_TEST_STUB under qemu."""
    emulated = not arch and "MODBALL_TEST_STUB" in os.environ
    arch = arch or STUB_ARCH
    path = BUILD / "stubs" / f"modball-stub-{arch}"
    need(path.exists(), f"the {arch} stub")
    if arch == NATIVE_ARCH and not emulated:
        sanitized = path.parent / "sanitized" / path.name
        return [str(sanitized if sanitized.exists() else path)]
    qemu, cpu = EMULATED[arch]
    return [need_program(f"qemu-{qemu}-static"), "-cpu", cpu, str(path)]


@functools.lru_cache(maxsize=None)
def is_sanitized():
    return "-fsanitize=address" in (BUILD / "Makefile").read_text()


def need_real_memory_use():
    """Call it before a test's last assertions, those on memory. AddressSanitizer's own use would
    swamp them. This skips even in CI, whose other run has no sanitizer and does assert them."""
    if is_sanitized():
        pytest.skip("passed but for its bound on memory, which a sanitizer would swamp")


def memory_cap():
    """An argv prefix that allows 2 GB. AddressSanitizer reserves terabytes of address space, so
    there the cap is its own, on what is resident, with room for its overhead."""
    if not is_sanitized():
        return ["sh", "-c", 'ulimit -v 2000000 && exec "$@"', "sh"]
    return ["env", f"ASAN_OPTIONS={PASSED_ON.get('ASAN_OPTIONS', '')}:hard_rss_limit_mb=4000"]


def wait_until(condition, what, seconds=60):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)
    return value


def process_status(pid):
    """A process's state, as ps gives it, and its parent. One that is gone is "X", with none."""
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return "X", None
    return state, int(parent)


def state_of(pid):
    return process_status(pid)[0]


def parent_of(pid):
    return process_status(pid)[1]


def children_of(pid):
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and parent_of(name) == pid]


def is_alive(pid):
    return state_of(pid) not in "ZX"


def leftovers(root):
    """Everything under a temp root. Unlike rglob, os.walk lets a folder vanish as it reads."""
    return sorted(os.path.relpath(os.path.join(folder, name), root)
                  for folder, folders, files in os.walk(root) for name in folders + files)


class Outcome:
    """A finished command. `events` and `results` read its --json output."""

    def __init__(self, status, stdout, stderr):
        self.status, self.stdout, self.stderr = status, stdout, stderr
        assert "Sanitizer" not in stderr and "runtime error:" not in stderr, stderr

    def __repr__(self):
        return f"exit {self.status}\n{self.stdout[:4000]}\n{self.stderr[:4000]}"

    @property
    def events(self):
        return [json.loads(line) for line in self.stdout.splitlines()]

    @property
    def results(self):
        return [event for event in self.events if event["event"] == "result"]

    @property
    def event(self):
        """The only result line."""
        assert len(self.results) == 1, self
        return self.results[0]

    @property
    def result(self):
        return self.event["result"]


class Modball:
    """Runs the built command in a scratch folder, with a scratch home and a clean environment."""

    def __init__(self, folder, cache):
        self.cwd = folder
        self.home = folder / "home"
        self.home.mkdir(exist_ok=True)
        self.env = dict(PASSED_ON, PATH=SYSTEM_PATH, HOME=str(self.home), LANG="C.UTF-8",
                        XDG_CACHE_HOME=str(cache))
        if "MODBALL_TEST_ANSIBLE_ROOT" in os.environ:
            self.env["MODBALL_ANSIBLE_ROOT"] = str(ansible_root())
            self.env["ANSIBLE_COLLECTIONS_PATH"] = "/usr/lib/python3/dist-packages"

    def start(self, *args, env=None, prefix=(), **popen):
        """Starts it in a session of its own, so that it has no terminal."""
        settings = dict(cwd=self.cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                        stderr=subprocess.PIPE, start_new_session=True, encoding="utf-8",
                        errors="surrogateescape")
        return subprocess.Popen([*prefix, MODBALL, *map(str, args)],
                                env={**self.env, **(env or {})}, **{**settings, **popen})

    @staticmethod
    def finish(process, input=None, timeout=180):
        try:
            stdout, stderr = process.communicate(input, timeout)
        finally:
            process.kill()
        return Outcome(process.wait(), stdout or "", stderr or "")

    def __call__(self, *args, input=None, **settings):
        if input is not None:
            settings["stdin"] = subprocess.PIPE
        return self.finish(self.start(*args, **settings), input)
