"""Payloads past a stated limit are refused, and those within them open, in 2 GB of memory."""
import json

import pytest

from support.packing import MANIFEST, make_zip, write_tree
from support.tools import memory_cap

MIB = 2 ** 20
# 200 KB that would indent to 80 MB.
DEEP = "[" * 195 + "0," * 100000 + "0" + "]" * 195


def sparse(path, size):
    with open(path, "w") as file:
        file.truncate(size)


@pytest.mark.parametrize("command", ["inspect", "explode"])
@pytest.mark.parametrize("make, cause", [
    pytest.param(lambda path: sparse(path, 256 * MIB + 1), "larger than the limit", id="file"),
    pytest.param(lambda path: make_zip(path, *((str(i), "") for i in range(20000))),
                 "limit of 20000 members", id="members"),
    pytest.param(lambda path: make_zip(path, ("args", bytes(64 * MIB + 1))),
                 "args is larger than the limit", id="args"),
    pytest.param(lambda path: make_zip(path, manifest=MANIFEST.ljust(MIB + 1)),
                 "manifest.json is larger than the limit", id="manifest"),
])
def test_a_payload_past_a_limit(modball, command, make, cause):
    make(modball.cwd / "big")
    done = modball(command, "big", prefix=memory_cap())
    assert done.status == 1 and cause in done.stderr, done
    assert not (modball.cwd / "debug_dir").exists()


def test_a_module_past_the_limit(modball):
    sparse(modball.cwd / "big", 256 * MIB + 1)
    done = modball("pack", "./big", "-o", "payload", prefix=memory_cap())
    assert done.status == 1 and "larger than the limit" in done.stderr, done


def test_deep_arguments_are_not_indented_to_many_times_their_size(modball):
    args = '{"ANSIBLE_MODULE_ARGS": {"a": %s}}' % DEEP
    make_zip(modball.cwd / "deep", ("args", args))
    shown = modball("inspect", "deep").stdout
    assert "[[[0, 0, " in shown and len(shown) < 2 * len(args)
    assert modball("explode", "deep").status == 0
    exploded = (modball.cwd / "debug_dir/args").read_text()
    assert json.loads(exploded) == json.loads(args) and len(exploded) < 2 * len(args)


def test_nor_is_a_deep_result(modball):
    write_tree(modball.cwd, {"library/deep": "#!/bin/sh\necho '{\"a\": %s}'" % DEEP})
    done = modball("run", "localhost", "-m", "deep", "--interpreter", "stub")
    assert json.loads(done.stdout.partition("=> ")[2])["a"] == json.loads(DEEP)
    assert len(done.stdout) < 2 * len(DEEP)
