"""modball run on hosts that have no Python."""
import os
import shlex
import shutil
import subprocess

import pytest

from support import tools
from support.runners import with_mounts
from support.servers import Dropbear, Machine, Sshd
from support.tools import leftovers

INSIDE = "/run/box"


def make_box(box):
    """A root that holds only busybox, a null device and /tmp."""
    for name in "bin", "dev", "tmp":
        (box / name).mkdir(parents=True)
    (box / "tmp").chmod(0o1777)
    (box / "dev/null").touch()
    busybox = shutil.copy(tools.need_program("busybox"), box / "bin")
    tools.need(b"/ld-" not in (box / "bin/busybox").read_bytes()[:4096], "a static busybox")
    for name in subprocess.check_output([busybox, "--list"], text=True).split():
        if name != "busybox":
            (box / "bin" / name).symlink_to("busybox")
    return [f"mkdir {INSIDE}", f"mount --bind {shlex.quote(str(box))} {INSIDE}",
            f"mount --bind /dev/null {INSIDE}/dev/null"]


def start_sshd(folder, mounts):
    machine = Machine(folder / "machine", mounts=mounts)
    return Sshd(folder / "sshd", machine, config=[f"ChrootDirectory {INSIDE}"])


def start_dropbear(folder, mounts):
    """Dropbear cannot change root, so the login shell does."""
    shell = f'#!/bin/sh\nexec unshare -r --root={INSIDE} /bin/sh "$@"\n'
    machine = Machine(folder / "machine", etc={"enter": shell, "shells": "/etc/enter\n"},
                      mounts=mounts)
    (machine.folder / "etc/enter").chmod(0o755)
    passwd = machine.folder / "etc/passwd"
    passwd.write_text(passwd.read_text().replace("/home/alice:/bin/sh", "/home/alice:/etc/enter"))
    return Dropbear(folder / "dropbear", machine)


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
                                           ("mips", "mipsel"), ("riscv64", "riscv64")])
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
