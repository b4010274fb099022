"""A payload's __main__, run as `python FILE`: each module style, explode and execute."""
import json
import os
import shlex
import shutil
import signal
import stat
import subprocess
import zipfile

import pytest

from support import tools
from support.link import make_zip, program_members
from support.runners import other_pythons, with_mounts
from support.tools import leftovers

# As text, since Python's own json would not keep these digits.
AWKWARD = (r'{"text": "it\u0027s \"q\" \\ \n\u0000 \u00e9\ud83d\ude00\udcff", "json": "{\"a\": 1}",'
           r' "numbers": [1.10, 1208925819614629174706176, 1E5], "none": null, "empty": {}}'
           ).replace(r"\u0027", "'")
PRELUDE = """
import json, os, sys
from ansible.module_utils.basic import AnsibleModule
module = AnsibleModule({"data": {"type": "raw"}})
"""


@pytest.fixture(params=[None, *other_pythons()[:1]])
def python(request, bare_python):
    return request.param or bare_python


@pytest.fixture
def payload(tmp_path):
    (tmp_path / "host").mkdir()
    return tmp_path / "host/payload"


def run(*argv, env=None, **settings):
    done = subprocess.run(argv, capture_output=True, timeout=120,
                          env={"PATH": tools.SYSTEM_PATH, **(env or {})},
                          **{"input": b"", "cwd": "/", **settings})
    done.text = os.fsdecode(done.stdout)
    return done


def failure(done):
    result = json.loads(done.stdout)
    assert (done.returncode, result["failed"]) == (1, True)
    return result["msg"]


def write(payload, program, args={}, extra={}, **members):
    payload.write_bytes(make_zip({**program_members(program, args, **members), **extra}))


def with_args(text):
    return {"args": '{"ANSIBLE_MODULE_ARGS": %s}' % text}


@pytest.fixture
def pack(modball, payload, tmp_path):
    def pack_source(source, **args):
        tools.ansible_root()
        (tmp_path / "probe.py").write_text(source)
        (tmp_path / "args.json").write_text(json.dumps(args))
        packed = modball("pack", tmp_path / "probe.py", "-a", "@args.json", "-o", payload)
        assert packed.status == 0, packed

    return pack_source


def test_want_json(python, payload):
    write(payload, 'cat "$1"; stat -c %a "$1" "${1%/*}" >&2; exit 7', extra=with_args(AWKWARD))
    done = run(python, payload)
    assert (done.returncode, done.text, done.stderr) == (7, AWKWARD, b"600\n700\n")
    assert leftovers(payload.parent) == ["payload"]


def test_old_style(python, payload):
    args = {"plain": "a/b", "empty": "", "text": "it's $HOME \xe9\udcff", "yes": True, "no": None,
            "nested": [1, 2.5, {"it's": 'both\'"\\\n\xe9\x7f\udcff'}]}
    write(payload, 'cat "$1"', args, style="old")
    assert run(python, payload).text == "".join(f"{key}={shlex.quote(str(value))} "
                                                for key, value in args.items())


def test_jsonargs(python, payload):
    marker = "<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"
    args = {"data": f'"{marker}" \\1 syslog.LOG_USER', "_ansible_version": "2.0",
            "_ansible_syslog_facility": "LOG_LOCAL0"}
    write(payload, f"echo $#; cat <<'EOF'\n{marker}\n\"<<ANSIBLE_VERSION>>\" syslog.LOG_USER\nEOF",
          args, style="jsonargs")
    assert run(python, payload).text.splitlines() == ["0", json.dumps(args),
                                                      "'2.0' syslog.LOG_LOCAL0"]


def test_binary_moves_off_noexec_only_when_it_may(bare_python, payload, tmp_path):
    with open(shutil.which("cat"), "rb") as cat:
        program = cat.read()
    noexec = tmp_path / "noexec"
    command = [*with_mounts(("noexec", noexec)), "sh", "-c",
               f"cp {payload} {noexec}; {bare_python} {noexec}/payload"]
    write(payload, program, {"a": 1}, style="binary")
    assert run(*command, env={"TMPDIR": str(payload.parent)}).text == '{"a": 1}'
    write(payload, program, {"_ansible_tmpdir": f"{noexec}/"}, style="binary")
    assert "noexec" in failure(run(*command))
    assert leftovers(payload.parent) == ["payload"]


def test_interpreters(bare_python, payload):
    write(payload, "import sys; print(sys.executable, sys.flags.optimize)",
          interpreter=["/nowhere/python", "-O"])
    assert run(bare_python, payload).text.split() == [bare_python, "1"]
    chosen = {"args": '{"ANSIBLE_MODULE_ARGS": {}, "interpreter": "/usr/bin/env sh"}'}
    write(payload, "echo $-", interpreter=["/nowhere/sh", "-e"], extra=chosen)
    assert "e" in run(bare_python, payload).text.strip()
    write(payload, "true", interpreter=["/nowhere/sh"])
    assert "cannot run /nowhere/sh: No such file" in failure(run(bare_python, payload))
    assert leftovers(payload.parent) == ["payload"]


def test_term_reaches_the_module_and_leaves_nothing(bare_python, payload):
    write(payload, "echo $$; exec sleep 600")
    with subprocess.Popen([bare_python, payload], stdout=subprocess.PIPE) as process:
        module = int(process.stdout.readline())
        process.terminate()
    assert process.returncode == -signal.SIGTERM and not tools.is_alive(module)
    assert leftovers(payload.parent) == ["payload"]


def test_args_beside_the_payload(bare_python, payload):
    write(payload, 'cat "$1"', args=None)
    beside = payload.with_name("args")
    assert str(beside) in failure(run(bare_python, payload))
    text = '{\r\n\t"ANSIBLE_MODULE_ARGS": {"\xe9": 1, "_ansible_tmpdir": "/gone/"}\r\n} '
    for encoding in "utf-8", "utf-8-sig", "utf-16":
        beside.write_bytes(text.encode(encoding))
        assert json.loads(run(bare_python, payload).text) == {"\xe9": 1, "_ansible_tmpdir": None}
    for bad, cause in [("{\n,", "line 2"), ("[]", "object"), ("{}", "ANSIBLE_MODULE_ARGS"),
                       ("[" * 100000, "not valid")]:
        beside.write_text(bad)
        message = failure(run(bare_python, payload))
        assert str(beside) in message and cause in message


def test_payloads_that_cannot_run(python, payload):
    write(payload, "true", {"data": "intact"})
    payload.write_bytes(payload.read_bytes().replace(b"intact", b"broken"))
    assert "damaged: args fails its checksum" in failure(run(python, payload))
    for manifest, cause in [({"format": 2}, "format 2"),
                            ({"format": 1, "style": "native"}, "modball-stub"),
                            ({"format": 1, "style": "python", "name": "x", "python_min": "3.99"},
                             "needs Python 3.99")]:
        write(payload, "true", extra={"manifest.json": json.dumps(manifest)})
        assert cause in failure(run(python, payload))


def test_stored_members_need_no_zlib(python, payload, tmp_path):
    for name in "zlib", "zipfile":
        (tmp_path / f"{name}.py").write_text("raise ImportError('blocked')")
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['zlib'] = None")
    payload.write_bytes(make_zip(program_members("echo fine", {}), method=zipfile.ZIP_STORED))
    assert run(python, payload, env={"PYTHONPATH": str(tmp_path)}).text == "fine\n"


def test_explode_edit_execute(python, payload):
    write(payload, 'cat "$1"', extra=with_args(AWKWARD))
    folder = payload.with_name("debug_dir")
    assert "explode first" in failure(run(python, payload, "execute"))
    assert "usage" in failure(run(python, payload, "implode"))
    assert str(folder) in run(python, "payload", "explode", cwd=payload.parent).text
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert '\n        "numbers": [\n            1.10,\n' in (folder / "args").read_text()
    assert run(python, payload, "execute").text == AWKWARD
    assert run(python, payload, "explode").returncode == 0

    (folder / "args").write_text('{"ANSIBLE_MODULE_ARGS": {"edited": true}}')
    (folder / "module/probe").write_text('cat - "$1"')
    assert "--force" in failure(run(python, payload, "explode"))
    for argv in [payload, "execute"], [folder]:
        assert run(python, *argv, input=b"typed ").text == 'typed {"edited": true}'
    assert run(python, payload, "explode", "--force").returncode == 0
    assert run(python, folder).text == AWKWARD


def test_explode_stays_within_its_folder(bare_python, payload, tmp_path):
    link = zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    for name in "../escape", "a/../../escape", f"{tmp_path}/escape", link:
        write(payload, "true", extra={name: "text"})
        assert "refusing" in failure(run(bare_python, payload, "explode", "--force"))
        assert leftovers(tmp_path) == ["host", "host/payload"]
    write(payload, "true")
    payload.with_name("debug_dir").mkdir()
    (payload.with_name("debug_dir") / "module").symlink_to(tmp_path)
    assert "link" in failure(run(bare_python, payload, "explode", "--force"))
    assert not (tmp_path / "probe").exists()


@pytest.mark.modules
@pytest.mark.parametrize("size", [1, 20000])
def test_respawn(bare_python, payload, pack, size):
    data = 'quote " back \\ line \n \xe9\U0001f600' * size
    pack(PRELUDE + """
from ansible.module_utils.common.respawn import has_respawned, respawn_module
if not has_respawned():
    respawn_module(sys.executable)
module.exit_json(data=module.params["data"])""", data=data)
    assert json.loads(run(bare_python, payload).text)["data"] == data
    if size == 1:
        run(bare_python, payload, "explode")
        assert json.loads(run(bare_python, payload, "execute").text)["data"] == data


@pytest.mark.modules
def test_the_hosts_own_ansible_is_never_used(bare_python, payload, pack, tmp_path):
    for name in "ansible/module_utils/planted.py", "ansible_collections/planted.py", "planted.py":
        (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "site" / name).touch()
        (tmp_path / "site" / name).with_name("__init__.py").touch()
    (tmp_path / "site/ansible/__init__.py").touch()
    pack(PRELUDE + """
found = []
for name in "ansible.module_utils.planted", "ansible_collections.planted", "planted":
    try:
        __import__(name)
        found.append(name)
    except ImportError:
        pass
module.exit_json(found=found)""")
    done = run(bare_python, payload, env={"PYTHONPATH": str(tmp_path / "site")})
    assert json.loads(done.text)["found"] == ["planted"]


@pytest.mark.modules
def test_a_module_that_returns_has_failed(bare_python, payload, pack):
    pack(PRELUDE)
    done = run(bare_python, payload)
    assert done.returncode == 1 and json.loads(done.text)["failed"] and "exit" in done.text


@pytest.mark.modules
def test_pdb_under_execute(bare_python, payload, pack):
    pack(PRELUDE + "import pdb; pdb.set_trace()\nmodule.exit_json(the_end=True)\n", data="seen")
    run(bare_python, payload, "explode")
    before = leftovers(payload.parent)
    done = run(bare_python, payload, "execute", input=b"p module.params\nlist\ncontinue\n")
    assert "{'data': 'seen'}" in done.text and "module.exit_json(the_end=True)" in done.text
    assert '"the_end": true' in done.text
    assert leftovers(payload.parent) == before
