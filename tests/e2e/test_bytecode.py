"""Bytecode that the controller compiles for hosts, and that hosts keep under --remote-cache."""
import stat
import subprocess
import zipfile

import pytest

from support import tools

MODULE = """
from ansible.module_utils.basic import AnsibleModule
AnsibleModule({}).exit_json(answer=%d, compiled_here=COMPILED)
"""
# Counts the members of a payload that the host compiles.
SITE = """
import builtins
builtins.COMPILED = []
def counting(source, path, *more, _compile=compile, **options):
    if path == "<modball>" or "/ansible/" in str(path):
        builtins.COMPILED.append(path.rpartition("/")[2])
    return _compile(source, path, *more, **options)
builtins.compile = counting
"""


@pytest.fixture
def cache(modball, tmp_path):
    modball.env["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    return tmp_path / "cache/modball/bytecode"


@pytest.fixture
def run(modball, tmp_path, cache):
    """Runs a module on a Python that notes what it compiles, and returns the result's line."""
    tools.ansible_root()
    subprocess.run([tools.SYSTEM_PYTHON, "-m", "venv", "--without-pip", tmp_path / "venv"],
                   check=True)
    site, = tmp_path.glob("venv/lib/*/site-packages")
    (site / "counting.py").write_text(SITE)
    (site / "counting.pth").write_text("import counting\n")

    def run_once(*flags, answer=1):
        (tmp_path / "probe.py").write_text(MODULE % answer)
        event = modball("run", "localhost", "-m", "./probe.py", "--json", "--interpreter",
                        tmp_path / "venv/bin/python", *flags).event
        assert event["result"]["answer"] == answer, event
        return event

    return run_once


def compiled(event):
    return event["result"]["compiled_here"]


def test_later_runs_get_bytecode_and_edits_are_never_missed(run, cache):
    assert {"<modball>", "basic.py", "probe.py"} <= set(compiled(run()))
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700
    kept = run("--keep-remote-files")
    assert compiled(kept) == []
    assert not [name for name in zipfile.ZipFile(kept["kept"]).namelist() if name.endswith(".pyc")]
    assert compiled(run(answer=2)) == ["probe.py"]

    for path in cache.iterdir():
        path.write_bytes(path.read_bytes()[:-1])
    with open(cache / "old", "wb") as old:
        old.truncate(65 << 20)
    assert {"<modball>", "basic.py", "probe.py"} <= set(compiled(run()))
    assert compiled(run()) == [] and not (cache / "old").exists()

    cache.chmod(0o777)
    assert "basic.py" in compiled(run())


def test_the_remote_cache_needs_no_cache_on_the_controller(run, modball, tmp_path):
    (tmp_path / "cache").write_text("not a directory")
    root = modball.home / ".ansible/tmp"
    assert "basic.py" in compiled(run("--remote-cache"))
    assert compiled(run("--remote-cache")) == ["<modball>"]
    assert modball("clean", "localhost").status == 0
    assert tools.leftovers(root) == []


@pytest.mark.parametrize("fault", ["exit 127", "exec sleep 600"])
def test_a_compiler_that_fails_or_hangs_only_costs_time(modball, tmp_path, cache, fault):
    tools.ansible_root()
    scripts = {
        # The loader is on stdin. This host gives the magic of a Python 3.50.
        "host": f'''sed 's/binascii.hexlify(magic).decode()/"18150d0a"/' |
                    {tools.SYSTEM_PYTHON} "$@"''',
        "python3.50": f"echo $$ >{tmp_path}/pid; {fault}"}
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o700)
    outcome = modball("run", "localhost", "-m", "ping", "--json", "--interpreter",
                      tmp_path / "host", env={"PATH": f"{tools.SYSTEM_PATH}:{tmp_path}"})
    assert outcome.result["ping"] == "pong"
    assert not tools.is_alive(int((tmp_path / "pid").read_text()))
    assert tools.leftovers(cache) == []
