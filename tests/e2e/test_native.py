"""What the native modules promise beyond matching the real ones."""

import base64
import hashlib
import json
import os
import resource
import signal
import struct
import subprocess

import pytest

from support import tools
from support.native import tree
from support.native.modules import Native, confined


@pytest.fixture
def root(tmp_path):
    tree.plant(tmp_path / "tree")
    return tmp_path / "tree"


@pytest.fixture
def native(stub, root):
    return Native(stub, root)


def shell(line, **args):
    return {"_raw_params": line, "_uses_shell": True, **args}


def test_the_description_lists_every_module(stub):
    modules = {module["name"]: {option["name"]: option for option in module["options"]}
               for module in json.loads(subprocess.check_output([*stub, "--describe"]))}
    assert list(modules)[:8] == "command copy file ping setup slurp stat tempfile".split()
    assert modules["file"]["path"] == {
        "name": "path", "type": "path", "aliases": ["dest", "name"], "default": None,
        "choices": [], "required": True, "implemented": True}
    assert modules["stat"]["get_mime"]["default"] is True
    assert not modules["copy"]["setype"]["implemented"]


UPLOAD = {"src": "upload", "dest": "made/"}
TREE = {"src": "plain", "remote_src": True}


@pytest.mark.parametrize("module, args, cause", [
    ("file", {"path": "new", "state": "touch", "setype": "etc_t"}, "'setype'"),
    ("copy", {**UPLOAD, "seuser": "system_u"}, "'seuser'"),
    ("stat", {"path": "file", "get_selinux_context": "yes"}, "'get_selinux_context'"),
    ("file", {"path": "new", "state": "touch", "owner": "nobody-at-all"}, "nobody-at-all"),
    ("file", {"path": "new", "state": "directory", "mode": "u+z"}, "mode"),
    ("file", {"path": "file", "mode": 0o10000}, "mode"),
    ("file", {"path": "file", "owner": 2**32 - 1}, "4294967295"),
    ("file", {"path": "new", "state": "touch", "access_time": "202002300000.00"}, "access_time"),
    ("file", {"path": "file", "access_time": "2020-45", "access_time_format": "%Y-%j"}, "'%j'"),
    ("file", {"path": "file\0other", "state": "absent"}, "NUL"),
    ("file", {"path": "dirlink/", "state": "absent"}, "dirlink/"),
    ("file", {"path": "dir/sub/..", "state": "absent"}, "dir/sub/.."),
    ("command", {"argv": ["touch", "a\0b"]}, "NUL"),
    ("copy", {**UPLOAD, "group": "nobody-at-all"}, "nobody-at-all"),
    ("copy", {**UPLOAD, "directory_mode": "rwx"}, "mode"),
    ("copy", {**UPLOAD, "content": "x"}, "src|content"),
    ("copy", {"dest": "new"}, "src"),
    ("copy", {"content": "x", "dest": "dir"}, "directory"),
    ("copy", {"content": "x", "dest": "fifo"}, "not a regular file"),
    ("copy", {"content": "x", "dest": "file", "validate": "false %s", "backup": True}, "validate"),
    ("copy", {"src": "fifo", "dest": "new", "remote_src": True}, "not a regular file"),
    ("copy", {"src": "plain", "dest": "new"}, "remote_src"),
    ("copy", {**TREE, "dest": "plain/deep"}, "into itself"),
    ("copy", {**TREE, "dest": "new", "validate": "true %s"}, "validate"),
    ("setup", {"gather_timeout": "soon"}, "gather_timeout"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_refusal_names_its_cause_and_changes_nothing(native, root, module, args, cause):
    before = tree.survey(root)
    result = native.run(module, args)
    assert result["failed"] and cause in result["msg"] and not result.get("changed")
    assert tree.survey(root) == before


def test_a_touch_that_cannot_set_the_owner_leaves_no_new_file(native, root):
    """In a user namespace, the kernel refuses an id that is not mapped."""
    for name in ("new", "file"):
        result = native.run("file", {"path": name, "state": "touch", "owner": 4321},
                            prefix=confined("true"))
        assert "chown failed" in result["msg"]
    assert not (root / "new").exists() and (root / "file").exists()


def test_bytes_that_are_not_utf8_survive(native, root):
    name, content = "caf\udce9 '%s", "\udcff\0\U0001f600"
    copied = native.run("copy", {"content": content, "dest": name, "validate": "test -s %s"})
    assert copied["changed"] and content not in copied["invocation"]["module_args"]["content"]
    assert not native.run("copy", {"content": content, "dest": name})["changed"]
    assert base64.b64decode(native.run("slurp", {"src": name})["content"]) == os.fsencode(content)
    assert native.run("stat", {"path": name})["stat"]["path"] == name
    assert native.run("command", {"argv": ["cat", name]})["stdout"] == content


def test_a_name_that_looks_like_an_option_is_not_one(native, root):
    tools.need_program("file")
    (root / "--help").write_text("text\n")
    assert native.run("stat", {"path": "--help"})["stat"]["mimetype"] == "text/plain"


def test_stat_without_file_or_lsattr(native, root):
    prefix = confined(f"mount --bind {root}/emptydir /usr/sbin")
    facts = native.run("stat", {"path": "file"}, {"PATH": "/usr/sbin"}, prefix=prefix)["stat"]
    assert [facts[key] for key in ("mimetype", "charset", "version", "attributes")] == [
        "unknown", "unknown", None, []]


def test_accounts_that_the_files_lack_come_from_getent(native, root):
    getent = root / "emptydir/getent"
    getent.write_text('#!/bin/sh\n[ "$*" = "passwd Far" ] && echo far::7001:7001::/srv/far:/bin/sh')
    getent.chmod(0o755)
    env = {"PATH": str(getent.parent)}
    assert native.run("slurp", {"src": "~Far/x"}, env)["msg"].endswith(" /srv/far/x")
    args = {"path": "file", "owner": "Far", "_ansible_check_mode": True, "_ansible_diff": True}
    assert native.run("file", args, env)["diff"]["after"]["owner"] == 7001


def test_attributes_are_set_once(native, root):
    tools.need_program("chattr")
    trial = subprocess.run(["chattr", "+d", root / "other"], capture_output=True)
    tools.need(trial.returncode == 0, "a file system with chattr's flags")
    for attributes, flags in [("+dA", "Ad"), ("-A", "d"), ("A", "A")]:
        args = {"path": "file", "attributes": attributes}
        assert [native.run("file", args)["changed"] for _ in range(2)] == [True, False]
        found = native.run("stat", {"path": "file"})["stat"]
        assert set(found["attr_flags"]) - {"e"} == set(flags)
    assert "noatime" in found["attributes"]


def test_recursion_survives_a_circle_of_links(native, root):
    (root / "plain/deep/up").symlink_to("..")
    (root / "plain/gone").symlink_to("nowhere")
    assert native.run("file", {"path": "plain", "recurse": True, "mode": "go="})["changed"]
    assert (root / "plain/deep/two").stat().st_mode & 0o777 == 0o700
    args = {**TREE, "dest": "emptydir", "local_follow": True}
    assert [native.run("copy", args)["changed"] for _ in range(2)] == [True, False]
    assert os.readlink(root / "emptydir/plain/deep/up") == ".."


def test_a_tree_is_compared_by_contents_not_by_size_and_time(native, root):
    (root / "stale/one").write_text("two\n")
    os.utime(root / "stale/one", (tree.LONG_AGO, tree.LONG_AGO))
    native.run("copy", {"src": "plain/", "dest": "stale", "remote_src": True})
    assert (root / "stale/one").read_text() == "one\n"


def test_a_replaced_file_keeps_its_owner_mode_and_acl(native, root):
    # Version 2, then user::rw- user:7001:r-- group::--- mask::r-- other::---
    entries = [(1, 6, -1), (2, 4, 7001), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(root / "file", "system.posix_acl_access", acl)
        os.setxattr(root, "system.posix_acl_default", acl)
    except OSError:
        tools.need(False, "a file system with ACLs")
    if os.geteuid() == 0:
        os.chown(root / "file", 7002, 7003)
    before = tree.survey(root)
    with open(root / "file") as reader:
        native.run("copy", {"src": "upload", "dest": "file"})
        assert reader.read() == "hello\n"
    native.run("copy", {"src": "script", "dest": "other", "remote_src": True})
    after = tree.survey(root)
    assert after["file"][:4] == [*before["file"][:3], b"new\n"]
    assert os.getxattr(root / "file", "system.posix_acl_access") == acl
    assert after["other"][0] == before["other"][0]
    assert "system.posix_acl_access" not in os.listxattr(root / "other")


def test_a_failed_write_leaves_the_old_file_and_no_draft(native, root):
    before = tree.survey(root)
    result = native.run("copy", {"src": "bytes", "dest": "file", "remote_src": True},
                        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)))
    assert "File too large" in result["msg"] and "changed" not in result
    assert tree.survey(root) == before


def test_a_terminated_copy_leaves_no_draft(native, root):
    before = tree.survey(root)
    with native.start("copy", {"content": "x", "dest": "file",
                               "validate": "sh -c 'test -f $0 && kill $PPID' %s"}) as process:
        assert process.wait(timeout=60) == -signal.SIGTERM
    assert tree.survey(root) == before


@pytest.mark.parametrize("unsafe", [False, True])
def test_a_mounted_file_is_overwritten_only_if_allowed(native, root, unsafe):
    names = set(os.listdir(root))
    result = native.run("copy", {"content": "x", "dest": "file", "unsafe_writes": unsafe},
                        prefix=confined(f"mount --bind {root}/other {root}/file"))
    assert result["changed"] if unsafe else "busy" in result["msg"]
    assert (root / "other").read_text() == ("x" if unsafe else "other\n")
    assert set(os.listdir(root)) == names


def test_a_link_to_what_is_no_file_is_replaced_without_a_backup(native, root):
    (root / "piped").symlink_to("fifo")
    result = native.run("copy", {"content": "x", "dest": "piped", "backup": True})
    assert result["changed"] and "backup_file" not in result
    assert (root / "piped").read_text() == "x"


def test_absent_does_not_empty_what_is_mounted(native, root):
    result = native.run("file", {"path": "dir", "state": "absent"},
                        prefix=confined(f"mount --bind {root}/plain {root}/dir/sub"))
    assert "busy" in result["msg"] and (root / "plain/one").read_text() == "one\n"


def test_a_large_file_is_streamed(native, root):
    size = 24 << 20
    with open(root / "large", "wb") as stream:
        stream.truncate(size)
    peaks = []
    for name in ("file", "large"):
        # The peak so far is read while the finished copy awaits its validation.
        result = native.run("copy", {"src": name, "dest": "new", "remote_src": True, "validate":
                                     "sh -c 'grep VmHWM /proc/$PPID/status >peak' %s"})
        peaks.append(int((root / "peak").read_text().split()[1]) << 10)
    assert (result["size"], result["checksum"]) == (size, hashlib.sha1(bytes(size)).hexdigest())
    assert peaks[1] - peaks[0] < size / 4


def test_output_reaches_the_live_descriptor_while_the_command_runs(native, root):
    reader, writer = os.pipe()
    process = native.start("command", shell("echo first; read go <fifo; env >&2"),
                           {"MODBALL_LIVE_FD": str(writer)}, pass_fds=[writer])
    os.close(writer)
    with open(reader) as live:
        assert live.readline() == "first\n"
        (root / "fifo").write_text("go\n")
        rest = live.read()
    result = native.finish(process)
    assert (result["stdout"], result["stderr"] + "\n") == ("first", rest)
    assert "MODBALL" not in rest


def test_a_daemon_that_holds_the_output_delays_nothing(native):
    daemon = int(native.run("command", shell("sleep 600 & echo $!"))["stdout"])
    try:
        assert tools.is_alive(daemon)
    finally:
        os.kill(daemon, signal.SIGKILL)


def test_endless_output_fails_clearly(native):
    result = native.run("command", {"cmd": "yes"})
    assert result["failed"] and "past the limit" in result["msg"]


@pytest.mark.parametrize("line, copies", [("tee /dev/stderr", 2), ("true", 0)])
def test_large_input_blocks_neither_side(native, line, copies):
    result = native.run("command", {"cmd": line, "stdin": "x" * 300000})
    assert len(result["stdout"] + result["stderr"]) == copies * 300000
