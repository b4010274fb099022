"""The stub as what runs a payload, and as the head of one. These run on foreign stubs too."""
import json
import os
import shlex
from pathlib import Path

import pytest

# The stub is held to the same tests as a payload's Python __main__, through the fixtures below.
from test_payload_main import (  # noqa: F401
    failure, payload, run, test_binary_moves_off_noexec_only_when_it_may,
    test_explode_edit_execute, test_explode_stays_within_its_folder, test_jsonargs, test_old_style,
    test_term_reaches_the_module_and_leaves_nothing, test_want_json, write)
from support import tools
from support.link import make_zip
from support.runners import with_mounts
from support.tools import leftovers

NO_PYTHON = {"PATH": "/nowhere"}


@pytest.fixture(scope="module")
def python(stub, tmp_path_factory):
    """The stub as one word, even if it takes an emulator."""
    path = tmp_path_factory.mktemp("stub") / "run"
    path.write_text(f'#!/bin/sh\nexec {shlex.join(stub)} "$@"\n')
    path.chmod(0o755)
    return str(path)


@pytest.fixture
def bare_python(python):
    return python


@pytest.fixture
def file(payload):  # noqa: F811
    return payload


def members(args, **manifest):
    return {"manifest.json": json.dumps({"format": 1, "name": "ping", "style": "native",
                                         "native": "ping", **manifest}),
            "args": json.dumps({"ANSIBLE_MODULE_ARGS": args})}


def write_headed(path, stub, contents):
    path.write_bytes(make_zip(contents, Path(stub[-1]).read_bytes()))
    path.chmod(0o700)
    return [*stub[:-1], path]


def test_a_self_extracting_file(stub, file):
    command = write_headed(file, stub, members({"data": "packed"}))
    assert json.loads(run(*command, env=NO_PYTHON).stdout)["ping"] == "packed"
    assert run(*command, "explode").text.endswith(f"run: {file} execute\n")
    args = file.with_name("debug_dir") / "args"
    args.write_text(args.read_text().replace("packed", "edited"))
    assert json.loads(run(*command, "execute").stdout)["ping"] == "edited"
    assert json.loads(run(*stub, file).stdout)["ping"] == "packed"
    assert "usage" in failure(run(*command, "--runner", "mark"))


def test_it_finds_itself_without_proc(file):
    stub = [tools.BUILD / f"stubs/modball-stub-{tools.NATIVE_ARCH}"]
    write_headed(file, stub, members({}))
    for call in "./payload", f"cd /; PATH={file.parent}; payload":
        done = run(*with_mounts(("ro", "/proc")), "sh", "-c", call, cwd=file.parent)
        assert json.loads(done.stdout)["ping"] == "pong"


def test_a_python_module(stub, file):
    main = "import os; print(os.read(int(os.environ['MODBALL_ARGS_FD']), 99).decode())"
    piped = '{"ANSIBLE_MODULE_ARGS": {"data": "secret"}}'
    settings = {"input": piped.encode(), "env": {"MODBALL_ARGS_FD": "0"}}
    file.write_bytes(make_zip({**members({}, style="python"), "__main__.py": main}))
    assert json.loads(run(*stub, file, **settings).stdout)["ping"] == "secret"

    file.write_bytes(make_zip({**members({}, style="python", name="a.b.c", native=None),
                               "__main__.py": main}))
    assert run(*stub, file, **settings).text.strip() == piped
    assert "a.b.c needs Python" in failure(run(*stub, file, env=NO_PYTHON))


def test_edits_to_python_source_are_never_ignored_in_silence(stub, file):
    file.write_bytes(make_zip({**members({}, style="python"), "__main__.py": "print('source')"}))
    run(*stub, file, "explode")
    assert run(*stub, file, "execute").text == "source\n"
    done = run(*stub, file, "execute", env=NO_PYTHON)
    assert json.loads(done.stdout)["ping"] == "pong" and b"only edits to args" in done.stderr


def test_a_stub_named_python_is_not_taken_for_one(stub, file):
    file.with_name("python3").symlink_to(stub[-1])
    file.write_bytes(make_zip(members({}, style="python", native=None)))
    assert "needs Python" in failure(run(*stub, file, env={"PATH": str(file.parent)}))


def test_interpreters(stub, file):
    chosen = {"args": '{"ANSIBLE_MODULE_ARGS": {}, "interpreter": "/usr/bin/env sh"}'}
    write(file, "echo $-", interpreter=["/nowhere/sh", "-e"], extra=chosen)
    assert "e" in run(*stub, file).text.strip()
    write(file, "print(6 * 7)", interpreter=["/nowhere/python"])
    assert run(*stub, file).text == "42\n"
    write(file, "true", interpreter=["/nowhere/sh"])
    assert "cannot run /nowhere/sh: No such file" in failure(run(*stub, file))
    write(file, b"\x7fELF for no CPU", style="binary")
    assert "built for this host" in failure(run(*stub, file))
    assert leftovers(file.parent) == ["payload"]


def test_args_beside_the_payload(stub, file):
    write(file, 'cat "$1"', args=None)
    beside = file.with_name("args")
    assert str(beside) in failure(run(*stub, file))
    text = '{\r\n\t"ANSIBLE_MODULE_ARGS": {"\xe9": 1, "_ansible_tmpdir": "/gone/"}\r\n} '
    for encoding in "utf-8", "utf-8-sig":
        beside.write_bytes(text.encode(encoding))
        assert json.loads(run(*stub, file).text) == {"\xe9": 1, "_ansible_tmpdir": None}
    for bad, cause in [("{\n,", "line 2"), ("[]", "object"), ("{}", "ANSIBLE_MODULE_ARGS"),
                       ("[" * 100000, "not valid")]:
        beside.write_text(bad)
        message = failure(run(*stub, file))
        assert str(beside) in message and cause in message


@pytest.mark.parametrize("manifest, cause", [
    ({"format": 2}, "format 2"), ({"style": None}, "style"), ({"style": "other"}, "other module"),
    ({"native": "dnf"}, "no native module dnf"), ({"style": "old"}, "names no file"),
    ({"style": "binary", "file": "module/x"}, "has no module/x")])
def test_manifests_that_cannot_run(stub, file, manifest, cause):
    file.write_bytes(make_zip(members({}, **manifest)))
    assert cause in failure(run(*stub, file))
    assert leftovers(file.parent) == ["payload"]


def test_damage(stub, file):
    whole = make_zip(members({"data": "intact"}))
    for damaged in whole.replace(b"intact", b"broken"), whole[:-30], whole[:40] + whole[-22:]:
        file.write_bytes(damaged)
        assert "damaged" in failure(run(*stub, file))
    assert "No such file" in failure(run(*stub, file.with_name("absent")))
    command = write_headed(file, stub, members({}))
    os.truncate(file, file.stat().st_size - 30)
    assert "damaged" in failure(run(*command))


def test_the_command_line(stub):
    assert run(*stub, "--help").text.startswith("usage: ")
    assert run(*stub, "--version").text.startswith("modball-stub ")
    assert "ping" in [module["name"] for module in json.loads(run(*stub, "--describe").stdout)]
    for words in ["--unknown"], ["--module"], ["--runner"], ["--runner", "mark", "--other"]:
        done = run(*stub, *words)
        assert (done.returncode, done.stdout) == (1, b"") and done.stderr.startswith(b"usage: ")


def test_stubs_are_small_and_stand_alone():
    for note in tools.BUILD.glob("stubs/objects/*/compiler"):
        for size, most in ("-small", 350_000), ("", 1_000_000):
            stub = tools.BUILD / f"stubs/modball-stub-{note.parent.name}{size}"
            assert stub.stat().st_size <= most, stub
    native = (tools.BUILD / f"stubs/modball-stub-{tools.NATIVE_ARCH}").read_bytes()
    assert b"libnss_" not in native and b"/ld-linux" not in native[:4096]


def test_each_file_of_a_module_is_in_its_stubs():
    def listed(stub):
        return sorted(module["name"] for module in json.loads(run(*stub, "--describe").stdout))

    *emulator, full = tools.stub_command()
    modules = tools.SOURCE / "payloads/stub/modules"
    assert listed([*emulator, full]) == sorted(path.stem for path in modules.rglob("*.c"))
    assert listed([*emulator, full + "-small"]) == sorted(path.stem for path in modules.glob("*.c"))
