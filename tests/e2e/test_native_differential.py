"""Each case runs three ways, in twin trees at the same path: the real module under Ansible, the
real module under our Python runner, and the native one.

Ansible is slow, so it takes only a sample, unless `make check-modules` asks for all.
"""

import contextlib
import os
import re

import pytest

from support import tools
from support.native import edit_cases, tree
from support.native.cases import CASES
from support.native.modules import Native, assert_same
from support.native.real_runs import Ansible, PythonRunner

pytestmark = pytest.mark.modules

# What differs between any two runs.
NOISE = [
    (r"(ansible\.(x-)?)\w{8}", r"\1RANDOM"),
    (r"\.\d+\.\d{4}-\d\d-\d\d@\d\d:\d\d:\d\d~$", ".BACKUP"),
    (r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{6}$", "MOMENT"),
    (r"^0:\d\d:\d\d\.\d{6}$", "DURATION"),
]


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    mask = os.umask(0o022)
    root = tmp_path_factory.mktemp("twin") / "tree"
    root.mkdir()
    yield root
    os.umask(mask)


@pytest.fixture(scope="module")
def ansible(place, tmp_path_factory):
    with contextlib.closing(Ansible(place, tmp_path_factory.mktemp("ansible"))) as modules:
        yield modules


@pytest.fixture(scope="module")
def python_runner(place, tmp_path_factory, controller_cache):
    modball = tools.Modball(tmp_path_factory.mktemp("runner"), controller_cache)
    with contextlib.closing(PythonRunner(place, modball)) as modules:
        yield modules


def rooted(value, place):
    if isinstance(value, dict):
        return {key: rooted(item, place) for key, item in value.items()}
    return value.replace("@", str(place)) if isinstance(value, str) else value


def name_of(file):
    return file["path"] if isinstance(file, dict) else file


def steady(value, key=None):
    """`value` without what is random, or depends on the moment or on the order of a directory."""
    if isinstance(value, dict):
        return {steady(name): steady(item, name) for name, item in value.items()}
    if key in ("inode", "version"):
        return type(value)
    if key in ("atime", "mtime", "ctime"):
        return tree.moment(value)
    if key in ("files", "directories"):
        return sorted(map(steady, value), key=name_of)
    if key == "warnings":
        return len(value)
    if isinstance(value, str):
        for pattern, replacement in NOISE:
            value = re.sub(pattern, replacement, value)
    return value


def observe(modules, case, place):
    args = {"_ansible_version": tools.ansible_release(), "_ansible_module_name": case.module,
            "_ansible_tmpdir": f"{place.parent}/", **case.args}
    # Ansible unpacks the module in TMPDIR, where a search of the whole tree would come upon it.
    env = {"HOME": "@", "PLACE": "@/dir", "TMPDIR": "@/.." if case.module == "find" else "@/tmp",
           **case.env}
    tree.plant(place)
    if case.text is not None:
        (place / "conf").write_bytes(case.text)
        os.utime(place / "conf", (tree.LONG_AGO, tree.LONG_AGO))
    result = modules.run(case.module, rooted(args, place), rooted(env, place))
    for key in ("invocation", "exception", "deprecations"):
        result.pop(key, None)
    return steady(result), steady(tree.survey(place, times=case.times))


def test_there_are_enough_cases_for_any_version():
    assert sum(not case.since for case in CASES) >= 200


def applicable(case):
    try:
        return (2, case.since) <= tools.ansible_version() < (2, case.until or 1000)
    except (pytest.skip.Exception, pytest.fail.Exception):
        return True


STRIDE = int(os.environ.get("MODBALL_TEST_STRIDE", 1))
ANSIBLE_STRIDE = int(os.environ.get("MODBALL_TEST_ANSIBLE_STRIDE", 40))
edit_cases.add_all()
APPLICABLE = list(filter(applicable, CASES))


@pytest.mark.parametrize("case", APPLICABLE[::ANSIBLE_STRIDE], ids=str)
def test_the_python_runner_equals_ansible(case, place, ansible, python_runner):
    assert observe(python_runner, case, place) == observe(ansible, case, place)


@pytest.mark.parametrize("case", APPLICABLE[::STRIDE], ids=str)
def test_same_result_and_same_files(case, place, python_runner, stub):
    expected, expected_files = observe(python_runner, case, place)
    result, files = observe(Native(stub, place), case, place)
    assert_same(files, expected_files)
    if case.says:
        assert expected.get("failed") and result.get("failed"), (expected, result)
        assert case.says in result["msg"]
    else:
        assert_same(result, expected)
