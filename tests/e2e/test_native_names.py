"""The controller finds a native module under each name of the real one."""

import json
import re
import subprocess

import pytest

from support import tools
from test_actions import shell_module

SETTING = "name=a.b value=1 reload=no sysctl_file=./settings"


@pytest.fixture(params=["with Ansible", "without"])
def controller(request, modball):
    if request.param == "without":
        modball.env.update(MODBALL_ANSIBLE_ROOT="none", ANSIBLE_COLLECTIONS_PATH="/nonexistent")
    return modball


@pytest.mark.parametrize("name", ["sysctl", "ansible.builtin.sysctl", "ansible.posix.sysctl"])
def test_a_module_of_a_collection(controller, tmp_path, name):
    done = controller("run", "localhost", "-m", name, "-a", SETTING, "--prefer-native", "-vvv")
    assert done.status == 0 and "Using native module sysctl" in done.stderr, done
    assert (tmp_path / "settings").read_text() == "a.b=1\n"


def test_it_can_be_packed_with_the_stub(controller, tmp_path):
    done = controller("pack", "ansible.posix.sysctl", "-a", SETTING, "--stub", tools.NATIVE_ARCH,
                      "-o", "task")
    assert done.status == 0, done
    subprocess.run(["./task"], cwd=tmp_path, env={"PATH": "/nowhere"}, check=True)
    assert (tmp_path / "settings").read_text() == "a.b=1\n"


def test_ones_own_module_of_that_name_is_not_replaced(modball, tmp_path):
    shell_module(tmp_path, """echo '{"mine": true}'""", "sysctl")
    assert modball("run", "localhost", "-m", "sysctl", "--prefer-native", "--json").result["mine"]


@pytest.mark.modules
def test_a_value_that_the_native_module_lacks_goes_to_python(modball, tmp_path):
    (tmp_path / "file").write_bytes(b"caf\xe9\n")
    task = "run", "localhost", "-m", "replace", "-a", "path=file regexp=caf encoding=latin-1"
    assert "encoding=latin-1" in modball(*task, "--interpreter", "stub", "--json").result["msg"]
    assert modball(*task, "--prefer-native").status == 0
    assert (tmp_path / "file").read_bytes() == b"\xe9\n"


def test_the_manual_has_every_module_and_what_it_lacks(stub):
    manual = (tools.SOURCE / "man/modball-stub.1").read_text().partition(".Sh MODULES")[2]
    rows = dict(re.findall(r"^\.It Cm (\w+) Ta(.*)", manual, re.MULTILINE))
    for module in json.loads(subprocess.check_output([*stub, "--describe"])):
        row = rows.pop(module["name"])
        for option in module["options"]:
            is_selinux = re.fullmatch("se(user|role|type|level)", option["name"])
            assert option["implemented"] or is_selinux or option["name"] in row, module["name"]
    assert not rows
