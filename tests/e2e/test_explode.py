"""inspect, explode and execute, on our payloads, on Ansible's, and on damaged ones."""
import base64
import json
import random
import re
import shutil
import stat
import struct
import subprocess
import zipfile

import pytest

from support import tools
from support.packing import (ECHO, MANIFEST, make_zip, members, output_of, own_args, pack,
                             result_of, write_tree)
from support.projects import ansible

FIXTURE = tools.SOURCE / "tests/e2e/fixtures/format-1.payload"


@pytest.fixture
def payload(modball, tmp_path):
    write_tree(tmp_path, {"library/echo": ECHO})
    return pack(modball, "echo", "-a", '{"a": "é\\u001b[2J", "b": {"c": [1.10, {}]}}')


def files_under(folder):
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_inspect_shows_what_is_inside(modball, payload):
    report, = modball("inspect", "--json", payload).events
    assert report["manifest"]["name"] == "ansible.legacy.echo"
    assert (report["head"], report["size"]) == ("#!/usr/bin/env python3", payload.stat().st_size)
    assert own_args(report["args"])["a"] == "é\033[2J"
    assert ({member["name"]: member["size"] for member in report["members"]}
            == {name: len(data) for name, data in members(payload).items()})
    text = modball("inspect", payload).stdout
    assert "want_json" in text and "module/echo" in text and "1.10" in text and "\033" not in text


def test_pack_then_explode_gives_the_same_files(modball, tmp_path):
    rng = random.Random(3)
    helpers = {f"module_utils/h{i}/é{i}.py": b"#" + rng.choice([rng.randbytes(size).hex().encode(),
                                                               b"\xff" * size])
               for i, size in enumerate(rng.choices([0, 1, 100, 70000], k=20))}
    module = "".join(f"import ansible.module_utils.h{i}.é{i}\n" for i in range(20))
    write_tree(tmp_path, {**helpers, "library/mine.py": module})
    payload = pack(modball, "mine")
    assert modball("explode", payload, "-o", "a/b c/").status == 0
    exploded, packed = files_under(tmp_path / "a/b c"), members(payload)
    assert json.loads(exploded.pop("args")) == json.loads(packed.pop("args"))
    assert exploded == packed
    assert all(exploded["ansible/" + name] == data for name, data in helpers.items())
    assert not [path for path in (tmp_path / "a").rglob("*") if path.stat().st_mode & 0o077]


def test_every_exploder_writes_the_same(modball, payload, bare_python, stub, tmp_path):
    output_of(bare_python, payload, "explode")
    first = files_under(tmp_path / "debug_dir")
    assert b'\n        "a": ' in first["args"]
    output_of(*stub, payload, "explode")
    assert modball("explode", payload).status == 0
    assert files_under(tmp_path / "debug_dir") == first


@pytest.mark.modules
def test_edits_take_effect_and_pdb_works(modball, bare_python, tmp_path):
    done = modball("explode", pack(modball, "ping", "-a", "data=one").name)
    assert "ansible/modules/ping.py" in done.stdout and "modball execute debug_dir" in done.stdout
    edit(tmp_path / "debug_dir/args", '"one"', '"two"')
    edit(tmp_path / "debug_dir/ansible/modules/ping.py", "module.exit_json(",
         "import pdb; pdb.set_trace()\n    module.exit_json(")
    done = modball("execute", "debug_dir", "--interpreter", bare_python,
                   input="result['ping'] += ' three'\ncontinue\n")
    assert done.status == 0 and '"ping": "two three"' in done.stdout, done


def test_execute_gives_the_modules_status_with_or_without_python(modball, payload, tmp_path):
    modball("explode", payload)
    write_tree(tmp_path, {"debug_dir/module/echo": "#!/bin/sh\necho '{}'; exit 7"})
    for env in {}, {"PATH": "/nonexistent"}:
        done = modball("execute", "debug_dir", env=env)
        assert (done.status, done.stdout) == (7, "{}\n"), done


@pytest.mark.parametrize("words, message", [
    (["payload"], "`modball explode FILE` makes one"),
    (["library"], "not an exploded payload"),
    (["debug_dir", "--interpreter", "/gone"], "cannot run the interpreter /gone"),
])
def test_execute_says_what_it_needs(modball, payload, words, message):
    modball("explode", payload)
    done = modball("execute", *words)
    assert done.status == 1 and message in done.stderr, done


def test_edits_are_overwritten_only_when_asked(modball, payload, tmp_path):
    folder = tmp_path / "debug_dir"
    modball("explode", payload)
    clean = files_under(folder)
    edit(folder / "args", "1.10", "2.10")
    (folder / "module/echo").unlink()
    edited = files_under(folder)
    done = modball("explode", payload)
    assert done.status == 1 and "debug_dir/args" in done.stderr and "--force" in done.stderr
    assert files_under(folder) == edited
    assert modball("explode", payload, "--force").status == 0
    assert files_under(folder) == clean


@pytest.mark.parametrize("link", ["debug_dir", "debug_dir/module", "debug_dir/args"])
def test_explode_follows_no_link(modball, payload, tmp_path, link):
    write_tree(tmp_path, {"outside/args": "mine"})
    (tmp_path / link).parent.mkdir(exist_ok=True)
    (tmp_path / link).symlink_to(tmp_path / ("outside/args" if "args" in link else "outside"))
    done = modball("explode", payload, "--force", "-o", "debug_dir/")
    assert done.status == 1 and "symbolic link" in done.stderr, done
    assert files_under(tmp_path / "outside") == {"args": b"mine"}


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("name", ["../out", "a/../../out", "{}/out", "a/..", "a/" * 99 + "b",
                                  "link", "manifest.json", "manifest.json/below"])
def test_explode_refuses_an_unsafe_member_before_it_writes(modball, tmp_path, name):
    member = zipfile.ZipInfo(name.format(tmp_path))
    member.external_attr = (stat.S_IFLNK if name == "link" else stat.S_IFREG) << 16
    done = modball("explode", make_zip(tmp_path / "made", (member, MANIFEST)))
    assert done.status == 1 and "refusing the member" in done.stderr, done
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "made"]


def with_size(data, size):
    """Makes the last directory entry promise this size."""
    at = data.rindex(b"PK\1\2") + 24
    return data[:at] + struct.pack("<L", size) + data[at + 4:]


@pytest.mark.parametrize("command", ["inspect", "explode"])
@pytest.mark.parametrize("damage, message", [
    (lambda data: b"", "not a payload"),
    (lambda data: data[:-1], "its end is missing"),
    (lambda data: data[500:], "damaged"),
    (lambda data: data[:500] + bytes([data[500] ^ 1]) + data[501:], "fails its checksum"),
    (lambda data: with_size(data, 5), "args fails its checksum"),
    (lambda data: with_size(data, 0xfffffff0), "more than the limit"),
])
def test_damage_is_named(modball, payload, command, damage, message):
    payload.write_bytes(damage(payload.read_bytes()))
    done = modball(command, payload, prefix=tools.memory_cap())
    assert done.status == 1 and message in done.stderr and str(payload) in done.stderr, done
    assert not (modball.cwd / "debug_dir").exists()


@pytest.mark.parametrize("manifest, message", [
    ('{"format": 2}', "of format 2"), ("[]", "lacks a format"), ("{", "manifest.json: line 1")])
def test_an_unknown_manifest_is_refused(modball, tmp_path, manifest, message):
    done = modball("inspect", make_zip(tmp_path / "made", manifest=manifest))
    assert done.status == 1 and message in done.stderr, done


@pytest.mark.modules
def test_ansibles_own_kept_file_opens_without_being_run(modball, bare_python, tmp_path):
    data = "a'b\"c\\\n\x7f😀\nparams='x'"
    ansible(modball, "ansible", "localhost", "-m", "ping", "-a", json.dumps({"data": data}),
            env={"ANSIBLE_KEEP_REMOTE_FILES": "1", "ANSIBLE_REMOTE_TMP": f"{tmp_path}/kept"})
    wrapper, = tmp_path.glob("kept/*/AnsiballZ_ping.py")
    edit(wrapper, "\n_ANSIBALLZ_WRAPPER", f"\nopen('{tmp_path}/ran', 'w')\n_ANSIBALLZ_WRAPPER")

    report, = modball("inspect", "--json", wrapper).events
    assert (report["packed_by"], report["manifest"]["fqn"]) == ("ansible", "ansible.modules.ping")
    assert report["args"]["data"] == data
    assert modball("explode", wrapper).status == 0
    done = modball("execute", wrapper.parent / "debug_dir", "--interpreter", bare_python)
    assert json.loads(done.stdout)["ping"] == data
    assert not (tmp_path / "ran").exists()

    wrapper.write_bytes(wrapper.read_bytes()[:50000])
    done = modball("inspect", wrapper)
    assert done.status == 1 and "it is damaged" in done.stderr, done


def test_inspect_lists_every_member_of_a_wrapper(modball, tmp_path):
    inside = make_zip(tmp_path / "inside", ("__main__.py", "pass"), ("a.py", ""))
    (tmp_path / "wrapper").write_text(
        "#!/usr/bin/python\n_ANSIBALLZ_WRAPPER = True\nmodule_fqn='a'\nprofile='modern'\n"
        "params='{\"ANSIBLE_MODULE_ARGS\": {}}'\n"
        f"zip_data='{base64.b64encode(inside.read_bytes()).decode()}'\n")
    report, = modball("inspect", "--json", "wrapper").events
    assert [member["name"] for member in report["members"]] == list(members(inside))


def test_a_payload_of_format_1_still_works(modball, bare_python, stub, tmp_path):
    """Never pack this fixture again: it stands for the payloads that people have kept."""
    payload = shutil.copy(FIXTURE, tmp_path)
    expected = {"changed": False, "greeting": "hello, format 1"}
    report, = modball("inspect", "--json", payload).events
    assert (report["manifest"]["format"], report["args"]["name"]) == (1, "format 1")
    assert result_of(bare_python, payload) == result_of(*stub, payload) == expected
    assert modball("explode", payload).status == 0
    for interpreter in bare_python, "stub":
        done = modball("execute", "debug_dir", "--interpreter", interpreter)
        assert json.loads(done.stdout) == expected


@pytest.mark.modules
def test_a_packed_or_kept_module_that_crashes_shows_where(modball, bare_python):
    kept = modball("run", "localhost", "-m", "ping", "-a", "data=crash", "--json", "--interpreter",
                   bare_python, "--keep-remote-files").event["kept"]
    for payload in kept, pack(modball, "ping", "-a", "data=crash"):
        done = subprocess.run([bare_python, payload], capture_output=True, text=True)
        assert re.search(r'modules/ping.py\\?", line \d+, in main', done.stdout + done.stderr), done
