"""Each case runs through the real module and the native one, in twin trees at the same path."""

import os
import re

import pytest

from support import tools
from support.native import tree
from support.native.cases import CASES
from support.native.modules import Native, Real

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
    yield tmp_path_factory.mktemp("twin") / "tree"
    os.umask(mask)


@pytest.fixture(scope="module")
def real(place):
    with Real(place) as oracle:
        yield oracle


def rooted(value, place):
    if isinstance(value, dict):
        return {key: rooted(item, place) for key, item in value.items()}
    return value.replace("@", str(place)) if isinstance(value, str) else value


def steady(value, key=None):
    """`value` without what is random, or depends on the moment or on the order of a directory."""
    if isinstance(value, dict):
        return {steady(name): steady(item, name) for name, item in value.items()}
    if key in ("inode", "version"):
        return type(value)
    if key in ("atime", "mtime", "ctime"):
        return tree.moment(value)
    if key in ("files", "directories"):
        return sorted(value)
    if key == "warnings":
        return len(value)
    if isinstance(value, str):
        for pattern, replacement in NOISE:
            value = re.sub(pattern, replacement, value)
    return value


def observe(modules, case, place, version):
    args = {"_ansible_version": version, "_ansible_module_name": case.module,
            "_ansible_tmpdir": f"{place.parent}/", **case.args}
    env = {"HOME": "@", "PLACE": "@/dir", "TMPDIR": "@/tmp", **case.env}
    tree.plant(place)
    result = modules.run(case.module, rooted(args, place), rooted(env, place))
    for key in ("invocation", "exception", "deprecations"):
        result.pop(key, None)
    return steady(result), steady(tree.survey(place, times=case.times))


def test_there_are_enough_cases_for_any_version():
    assert sum(not case.since for case in CASES) >= 200


def applicable(case):
    try:
        return not case.since or tools.ansible_version() >= (2, case.since)
    except (pytest.skip.Exception, pytest.fail.Exception):
        return True


STRIDE = int(os.environ.get("MODBALL_TEST_STRIDE", 1))


@pytest.mark.parametrize("case", list(filter(applicable, CASES))[::STRIDE], ids=str)
def test_same_result_and_same_files(case, place, real, stub):
    expected, expected_files = observe(real, case, place, real.version)
    result, files = observe(Native(stub, place), case, place, real.version)
    assert files == expected_files
    if case.says:
        assert expected.get("failed") and result.get("failed"), (expected, result)
        assert case.says in result["msg"]
    else:
        assert result == expected
