"""--carry-python: a Python for hosts that have none."""
import json
import os
import signal
import subprocess

import pytest

from support import tools
from support.devices import make_box, make_python, start_dropbear
from support.runners import with_mounts
from support.tools import leftovers, wait_until

GETENT = ["-m", "getent", "-a", "database=passwd key=root"]


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    return make_python(tmp_path_factory.mktemp("carried") / "python")


@pytest.fixture
def carry(modball):
    def run(source, *flags, **settings):
        return modball("run", "localhost", "--interpreter", "stub", "--json", "-vvv",
                       "--carry-python", source, *flags, **settings)
    return run


@pytest.mark.modules
def test_a_python_module_in_a_busybox_root(modball, python, tmp_path):
    subprocess.check_call(["tar", "cf", tmp_path / "python.tar", "python"], cwd=python.parent)
    ini_file = {"community.general.ini_file": "path=/tmp/a.ini section=s option=o value=v"}
    (tmp_path / "play.yml").write_text(json.dumps([{
        "hosts": "all", "gather_facts": False, "vars": {"modball_carry_python": "python.tar"},
        "tasks": [{"ping": None}, ini_file, ini_file, {"command": "cat /tmp/a.ini"}]}]))
    with start_dropbear(tmp_path, make_box(tmp_path / "box")) as server:
        done = modball("play", "play.yml", *server.flags, "--json", "-vvv")
        assert done.status == 0, done
        assert [(event["runner"], event["result"]["changed"]) for event in done.results] == [
            ("stub", False), ("python", True), ("python", False), ("stub", True)]
        assert done.results[-1]["result"]["stdout"].split() == ["[s]", "o", "=", "v"]
        assert done.stderr.count("PUT the Python") == 1
        wait_until(lambda: os.listdir(tmp_path / "box/tmp") == ["a.ini"], "the Python is gone")


def test_it_travels_only_when_needed_and_may_be_cached(carry, modball, python, tmp_path):
    def sent(source, *flags):
        done = carry(source, "--remote-cache", *flags)
        assert done.status == 0, done
        return "PUT the Python" in done.stderr

    root = modball.home / ".ansible/tmp"
    assert not sent(python, "-m", "ping")
    assert sent(python, "-m", "setup", "-a", "gather_subset=!all,!min,loadavg")
    assert not sent(python, *GETENT)
    (tmp_path / "other/bin").mkdir(parents=True)
    (tmp_path / "other/bin/python3").symlink_to(tools.SYSTEM_PYTHON)
    assert sent("other", *GETENT)
    assert len(list(root.glob("modball-cache/carried-*"))) == 1
    assert modball("clean", "localhost", "--interpreter", "stub").status == 0
    assert leftovers(root) == []


@pytest.fixture
def linked(tmp_path):
    """A Python that costs nothing to send."""
    (tmp_path / "linked/bin").mkdir(parents=True)
    (tmp_path / "linked/bin/python3").symlink_to(tools.SYSTEM_PYTHON)
    return tmp_path / "linked"


WAITING = """#!/usr/bin/python
# WANT_JSON
import os, time
open("started", "w").close()
while not os.path.exists("go"):
    time.sleep(0.05)
print("{}")
"""


def test_it_is_removed_when_the_controller_is_killed(modball, linked, tmp_path):
    (tmp_path / "waiting.py").write_text(WAITING)
    process = modball.start("run", "localhost", "--interpreter", "stub", "--carry-python", linked,
                            "-m", "./waiting.py")
    wait_until((tmp_path / "started").exists, "the task runs")
    process.send_signal(signal.SIGKILL)
    modball.finish(process)
    wait_until(lambda: not leftovers(modball.home / ".ansible/tmp"), "nothing is left")


def test_it_stays_while_a_job_runs(carry, modball, linked, tmp_path):
    root = modball.home / ".ansible/tmp"
    (tmp_path / "waiting.py").write_text(WAITING)
    assert carry(linked, "-m", "./waiting.py", "-B", "600", "-P", "0").status == 0
    wait_until((tmp_path / "started").exists, "the job runs")
    assert modball("run", "localhost", "--interpreter", "stub", "-m", "ping").status == 0  # sweeps
    assert list(root.glob("*/bin/python3"))
    (tmp_path / "go").touch()
    wait_until(lambda: [name[:11] for name in os.listdir(root)] == ["modball-job"],
               "only the job's result is left")


def test_a_python_that_will_not_do_is_explained(carry, modball, python, tmp_path):
    def message(program):
        (tmp_path / "bad/bin/python3").write_bytes(program)
        (tmp_path / "bad/bin/python3").chmod(0o755)
        return carry("bad", *GETENT).result["msg"]

    (tmp_path / "bad/bin").mkdir(parents=True)
    assert "bad holds no bin/python3" in carry("bad", *GETENT).result["msg"]
    assert "cannot read the archive" in carry("absent.tar.gz", *GETENT).result["msg"]
    assert "is for mips, and this host is" in message(
        b"\x7fELF\1\2\1".ljust(18, b"\0") + b"\0\x08" + bytes(100))
    assert "another C library" in message(b"#!/lib/no-such-loader\n")
    assert "status 3 (broken)" in message(b"#!/bin/sh\necho broken; exit 3\n")
    assert leftovers(modball.home / ".ansible/tmp") == []
    full = carry(python, *GETENT, "--remote-tmp", tmp_path / "small",
                 prefix=with_mounts(("size=8m", tmp_path / "small")))
    assert "No space left" in full.result["msg"], full
