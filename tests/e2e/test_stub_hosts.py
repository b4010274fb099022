"""modball run on hosts that have no Python."""
import json
import os
import re
import subprocess

import pytest

from support import tools
from support.devices import make_box, start_dropbear, start_sshd
from support.runners import with_mounts
from support.tools import leftovers


@pytest.mark.parametrize("start_server", [start_sshd, start_dropbear])
def test_a_root_with_only_busybox(modball, tmp_path, start_server):
    box = tmp_path / "box"
    with start_server(tmp_path, make_box(box)) as server:
        def task(module, args="", *flags):
            done = modball("run", "all", *server.flags, "--json", "-m", module, "-a", args, *flags)
            assert done.status == 0, done
            assert done.event["runner"] == ("shell" if module == "raw" else "stub")
            return done

        assert task("ping").result["ping"] == "pong"
        facts = task("setup").result["ansible_facts"]
        assert facts["ansible_architecture"] == os.uname().machine

        data = bytes(range(256)) * 5000
        (tmp_path / "data").write_bytes(data)
        assert task("copy", "src=data dest=/tmp/data mode=0640").result["changed"]
        assert not task("copy", "src=data dest=/tmp/data mode=0640").result["changed"]
        assert (box / "tmp/data").read_bytes() == data
        assert task("command", "ls /").result["stdout_lines"] == ["bin", "dev", "tmp"]
        assert leftovers(box / "tmp") == ["data"]

        kept = task("command", "echo before", "--keep-remote-files").event["kept"]
        cycle = (f"{kept} explode && sed -i s/before/after/ {os.path.dirname(kept)}/debug_dir/args"
                 f" && {kept} execute")
        assert '"stdout": "after"' in task("raw", cycle).result["stdout"]
        assert modball("clean", "all", *server.flags).status == 0
        assert leftovers(box / "tmp") == ["data"]


def ping(modball, *flags, **settings):
    return modball("run", "localhost", "-m", "ping", "--interpreter", "stub", "--json", *flags,
                   **settings)


def fake_uname(folder, system, machine):
    (folder / "bin").mkdir()
    (folder / "bin/uname").write_text(
        f'#!/bin/sh\ncase "$*" in -s) echo {system};; -m) echo {machine};; '
        f'*) echo {system} {machine};; esac\n')
    (folder / "bin/uname").chmod(0o755)
    return f"{folder}/bin:{tools.SYSTEM_PATH}"


@pytest.mark.parametrize("machine, arch", [("armv7l", "armv7"), ("armv8l", "armv7"),
                                           ("mips", "mipsel"), ("riscv64", "riscv64"),
                                           ("i686", "i686"), ("armv5tejl", "armv5")])
def test_the_stub_is_chosen_by_cpu(modball, tmp_path, machine, arch):
    stubs = tmp_path / "stubs"
    stubs.mkdir()
    (stubs / "modball-stub-s390x").touch()
    env = {"PATH": fake_uname(tmp_path, "Linux", machine), "MODBALL_STUB_DIR": str(stubs)}
    done = ping(modball, env=env)
    assert done.status == 2, done
    for words in f"no stub for {arch} ", "there: s390x", "--enable-stub-only":
        assert words in done.result["msg"]
    (stubs / f"modball-stub-{arch}").symlink_to(
        tools.BUILD / f"stubs/modball-stub-{tools.NATIVE_ARCH}")
    assert ping(modball, env=env).result["ping"] == "pong"


def test_a_plainer_stub_stands_in(modball, tmp_path):
    stubs = tmp_path / "stubs"
    stubs.mkdir()
    env = {"PATH": fake_uname(tmp_path, "Linux", "armv7l"), "MODBALL_STUB_DIR": str(stubs)}
    subprocess.run([tools.need_program("cc"), "-xc", "-o", stubs / "modball-stub-armv7", "-"],
                   input=b"#include <signal.h>\nint main(void) { raise(SIGILL); }", check=True)
    done = ping(modball, "--remote-cache", env=env)
    assert "armv7 stub cannot start on this host (its CPU lacks an" in done.result["msg"], done
    assert leftovers(modball.home / ".ansible/tmp") == ["modball-cache"]

    (stubs / "modball-stub-armv5").symlink_to(tools.stub_command(tools.NATIVE_ARCH)[0])
    assert ping(modball, env=env).result["ping"] == "pong"
    (stubs / "modball-stub-armv7").write_bytes(b"\x7fELF" + bytes(100))
    assert ping(modball, env=env).result["ping"] == "pong"
    (stubs / "modball-stub-armv7").unlink()
    assert ping(modball, env=env).result["ping"] == "pong"


OPENWRT = """/dev/root /rom squashfs ro 0 0
tmpfs /tmp tmpfs rw 0 0
{} rw 0 0
overlayfs:/overlay / overlay rw,lowerdir=/,upperdir=/overlay/upper,workdir=/overlay/work 0 0
"""


def test_a_home_on_flash_is_spared(modball, tmp_path):
    box = tmp_path / "box"
    mounts = make_box(box)
    for name in "proc", "home/alice":
        (box / name).mkdir(parents=True)
    (box / "home/alice").chmod(0o777)
    with start_sshd(tmp_path, mounts) as server:
        for table, flags, root in [
                (OPENWRT.format("/dev/ubi0_1 /overlay ubifs"), [], "/tmp"),
                (OPENWRT.format("/dev/mmcblk0p2 /overlay ext4"), [], "/tmp"),
                (OPENWRT.format("/dev/ubi0_1 /overlay ubifs"), ["--remote-tmp=~/own"], "/home"),
                (OPENWRT.format("/dev/sda1 /overlay ext4"), [], "/home"),
                ("ubi0:rootfs / ubifs rw 0 0\n", [], "/home")]:
            (box / "proc/mounts").write_text(table)
            done = modball("run", "all", *server.flags, "--json", "-m", "ping",
                           "--keep-remote-files", *flags)
            assert done.event["kept"].startswith(root + "/"), (table, done)


def test_the_full_stub_travels_only_for_a_module_that_needs_it(modball, tmp_path):
    (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "localhost", "tasks": [
        {"ping": None}, {"find": "paths=.", "tags": "full"}, {"ping": None}]}]))
    for flags, sizes in (["--skip-tags", "full"], ["small"]), ([], ["small", "full"]):
        done = modball("play", "play.yml", "--interpreter", "stub", "-vvv", *flags)
        assert done.status == 0, done
        assert re.findall(r"PUT the stub \(\w+, (\w+)", done.stderr) == sizes
    for module, args, size in ("ping", "", "-small"), ("find", "paths=.", ""):
        modball("pack", module, "-a", args, "--stub", tools.NATIVE_ARCH, "-o", "task")
        stub = tools.BUILD / f"stubs/modball-stub-{tools.NATIVE_ARCH}{size}"
        assert (tmp_path / "task").read_bytes().startswith(stub.read_bytes())
        assert "failed" not in json.loads(subprocess.check_output(tmp_path / "task", cwd=tmp_path))


def test_a_binary_module_with_a_file_for_each_cpu(modball, tmp_path, runner):
    library = tmp_path / "library"
    library.mkdir()
    foreign = b"\x7fELF\1\2\1".ljust(18, b"\0") + b"\0\x08" + bytes(100)
    (library / "hello.mips").write_bytes(foreign)
    (library / "lone").write_bytes(foreign)
    run = "run", "localhost", "--json", "--interpreter", runner, "-m", "hello"
    assert f"add {library}/hello.{tools.NATIVE_ARCH}" in modball(*run).result["msg"]
    own = library / f"hello.{tools.NATIVE_ARCH}"
    subprocess.run([tools.need_program("cc"), "-xc", "-o", own, "-"],
                   input=br'''int puts(const char *); int main(void) { puts("{\"a\": 1}"); }''',
                   check=True)
    assert modball(*run).result["a"] == 1
    assert modball("pack", "hello", "--stub", tools.NATIVE_ARCH, "-o", "task").status == 0
    assert json.loads(subprocess.check_output(tmp_path / "task")) == {"a": 1}
    refused = modball("pack", "lone", "--stub", tools.NATIVE_ARCH, "-o", "task")
    assert refused.status != 0 and "is built for mips" in refused.stderr


NEEDING_PYTHON = """\
- hosts: all
  gather_facts: false
  tasks:
    - file: {path: /tmp/changed, state: touch}
    - getent: database=passwd
    - file: {path: /tmp/changed, setype: etc_t}
    - include_tasks: more.yml
    - {getent: database=passwd, delegate_to: other}
    - {getent: database=passwd, tags: never}
    - {template: {src: a, dest: b}}
    - {package: {name: a}}
    - {shell: "true"}
"""


@pytest.mark.modules
def test_tasks_that_need_python_are_named_first(modball, tmp_path):
    def named(done):
        return re.findall(r"(\w+\.yml:\d+): \w+ needs Python", done.stderr)

    (tmp_path / "play.yml").write_text(NEEDING_PYTHON)
    (tmp_path / "more.yml").write_text("- hostname: name=a\n")
    check = "play", "play.yml", "-i", "a,", "--syntax-check"
    wanted = ["play.yml:5", "play.yml:6", "more.yml:1"]
    done = modball(*check, "--interpreter", "stub")
    assert done.status == 0 and named(done) == [*wanted, "play.yml:8"], done
    assert "for its option 'setype'" in done.stderr
    assert named(modball(*check)) == []
    assert named(modball(*check, "--interpreter", "stub", "--carry-python", "python")) == []
    with start_sshd(tmp_path, make_box(tmp_path / "box")) as server:
        done = modball("play", "play.yml", *server.flags, "-vvv")
    assert named(done) == wanted, done
    assert done.stderr.index("more.yml:1: hostname needs") < done.stderr.index("file.modball")


def test_prefer_native_outranks_a_named_python(modball):
    def runner(*args):
        return modball("run", "localhost", "--json", "--prefer-native", "-e",
                       f"ansible_python_interpreter={tools.SYSTEM_PYTHON}", *args).event["runner"]

    assert runner("-m", "ping") == "stub"
    assert runner("-m", "getent", "-a", "database=passwd key=root") == "python"


@pytest.mark.parametrize("system, machine, cause", [("FreeBSD", "amd64", "only on Linux"),
                                                    ("Linux", "x/../../modball", "no stub for")])
def test_hosts_that_no_stub_fits(modball, tmp_path, system, machine, cause):
    done = ping(modball, env={"PATH": fake_uname(tmp_path, system, machine)})
    assert done.status == 2 and cause in done.result["msg"], done


def test_a_noexec_root_is_passed_over(modball, tmp_path):
    (tmp_path / "other").mkdir()
    done = ping(modball, "--keep-remote-files", prefix=with_mounts(("noexec", modball.home)),
                env={"TMPDIR": str(tmp_path / "other")})
    assert done.event["kept"].startswith(f"{tmp_path}/other/"), done
    assert b'"pong"' in subprocess.check_output([done.event["kept"]])


def test_a_root_in_the_home_of_a_named_user(modball, tmp_path):
    done = ping(modball, "--remote-tmp", f"~daemon/../..{tmp_path}/root")
    assert done.status == 0 and leftovers(tmp_path / "root") == [], done
    for root, cause in [("~nobody-at-all/x", "no such user"), ("~a;b/x", "no such user"),
                        ("$UNSET/x", "none is set")]:
        assert cause in ping(modball, "--remote-tmp", root).event["result"]["msg"]
    assert not list(tmp_path.rglob("~*"))
