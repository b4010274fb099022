"""Fixtures that start runners."""
import functools
import os
import subprocess

import pytest

from . import tools
from .link import Link, built

COMPILE = """import marshal, sys, zlib
code = compile(getattr(sys.stdin, "buffer", sys.stdin).read(), "<modball>", "exec")
getattr(sys.stdout, "buffer", sys.stdout).write(zlib.compress(marshal.dumps(code)))"""


@functools.lru_cache(maxsize=None)
def compiled_runner(python):
    return "bytecode", subprocess.run([python, "-c", COMPILE], input=built("runner.py"),
                                      capture_output=True, check=True).stdout


def other_pythons():
    """As parameters: the oldest Pythons of each line and the newest, of those that are here."""
    found = tools.pythons()
    third = [version for version in found if version >= (3, 6)]
    chosen = {(2, 7), *third[:1], *third[-1:]}.intersection(found)
    return [pytest.param(found[version], id="%d.%d" % version) for version in sorted(chosen)]


@pytest.fixture
def root(tmp_path):
    return tmp_path / "root"


@pytest.fixture
def launch(root):
    """`launch(kind, command)` starts a runner, and the test's end closes it."""
    links = []

    def launch_one(kind, command, **settings):
        if kind == "python":
            settings.setdefault("program", lambda magic: compiled_runner(command[0]))
        links.append(Link(kind, command, root, **settings))
        return links[-1]

    yield launch_one
    for each in links:
        each.close()


@pytest.fixture(params=["python", "stub"])
def start(request, launch):
    """Starts each runner in turn. A test may be parametrised with a Python's path as well."""
    if request.param == "stub":
        return functools.partial(launch, "stub", request.getfixturevalue("stub"))
    python = request.getfixturevalue("bare_python") if request.param == "python" else request.param
    return functools.partial(launch, "python", [python])


@pytest.fixture
def link(start):
    return start().hello()


# For the tests that reach code which differs between versions of Python.
every_runner = pytest.mark.parametrize("start", ["python", "stub", *other_pythons()], indirect=True)


def with_mounts(*mounts):
    """A prefix that runs a command after these (options, path) tmpfs mounts, in a namespace."""
    unshare = [tools.need_program("unshare"), "-Urm"]
    tools.need(subprocess.run([*unshare, "true"]).returncode == 0, "user namespaces")
    script = "".join(f"mkdir -p {path} && mount -t tmpfs -o {options} tmpfs {path} && "
                     for options, path in mounts)
    return [*unshare, "sh", "-c", script + 'exec "$@"', "sh"]


def without_privilege():
    """A prefix under which file modes bind even root."""
    if os.geteuid():
        return []
    return [tools.need_program("setpriv"), "--bounding-set=-all", "--inh-caps=-all"]
