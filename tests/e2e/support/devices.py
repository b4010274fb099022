"""Hosts that have only busybox."""
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from . import tools
from .servers import Dropbear, Machine, Sshd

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


def serve_with_shell(folder, mounts, shell, as_root=False):
    """Dropbear cannot change root, so the login shell does."""
    machine = Machine(folder / "machine", etc={"enter": shell, "shells": "/etc/enter\n"},
                      mounts=mounts)
    (machine.folder / "etc/enter").chmod(0o755)
    uid = 0 if as_root else machine.uids["alice"]
    os.chown(machine.home("alice"), uid, uid)
    passwd = machine.folder / "etc/passwd"
    passwd.write_text(re.sub("(?m)^alice:.*", f"alice:x:{uid}:{uid}::/home/alice:/etc/enter",
                             passwd.read_text()))
    return Dropbear(folder / "dropbear", machine)


def start_dropbear(folder, mounts):
    return serve_with_shell(folder, mounts,
                            f'#!/bin/sh\nexec unshare -r --root={INSIDE} /bin/sh "$@"\n')


MACHINES = {"armv5": "armv5tejl", "armv7": "armv7l", "mipsel": "mips"}


def libraries_of(*programs):
    return set(re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", *programs], text=True)))


def pose_as(box, arch, stub):
    """Makes the box's uname and the start of its /bin/sh those of another CPU."""
    shutil.copy(stub, box / "bin/foreign")
    # Busybox's own shell would run its applets, whatever is on PATH.
    dash = tools.need_program("dash")
    (box / "bin/sh").unlink()
    shutil.copy(dash, box / "bin/sh")
    for path in libraries_of(dash):
        (box / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, box / path[1:])
    for name, line in [("uname", f"echo Linux {MACHINES.get(arch, arch)}"),
                       ("head", '[ "$3" != /bin/sh ] || set -- -c 6 /bin/foreign\n'
                                'exec /bin/busybox head "$@"')]:
        (box / "bin" / name).unlink()
        (box / "bin" / name).write_text(f"#!/bin/sh\n{line}\n")
        (box / "bin" / name).chmod(0o755)


def start_device(folder, arch, cpu=None):
    """Dropbear, whose login is root in `folder`/box. A foreign `arch` is emulated."""
    box = folder / "box"
    mounts = make_box(box)
    for name in "etc", "root", "home", "var/spool/cron/crontabs":
        (box / name).mkdir(parents=True)
    (box / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
    (box / "etc/group").write_text("root:x:0:\n")
    emulation = ["-", "-", "-"]
    if arch != tools.NATIVE_ARCH:
        qemu, _, weakest, stub = tools.stub_command(arch)
        probe = "unshare -Urm mount -t binfmt_misc none /proc/sys/fs/binfmt_misc".split()
        tools.need(subprocess.run(probe).returncode == 0, "a private binfmt_misc (Linux 6.7)")
        emulation = [qemu, cpu or weakest, stub]
        pose_as(box, arch, stub)
    enter = [tools.SYSTEM_PYTHON, "-I", str(Path(__file__).with_name("enter_device.py")), INSIDE]
    shell = f'#!/bin/sh\nexec {shlex.join(enter + emulation)} "$@"\n'
    return serve_with_shell(folder, mounts, shell, as_root=True)


LAUNCHER = """#!/bin/sh
top=${0%/bin/*}
exec "$top/lib/LOADER" --library-path "$top/lib" --argv0 "$0" "$top/lib/python.real" "$@"
"""
UNWANTED = ("test", "idlelib", "tkinter", "ensurepip", "lib2to3", "pydoc_data", "config-*",
            "sitecustomize.py", "_test*", "_ctypes_test*", "xx*")


def make_python(top):
    """The distribution's Python, made relocatable: it brings its loader and libraries along."""
    python = os.path.realpath(tools.SYSTEM_PYTHON)
    library = top / "lib" / os.path.basename(python)
    shutil.copytree(f"/usr/lib/{library.name}", library, ignore=shutil.ignore_patterns(*UNWANTED))
    shutil.copy(python, top / "lib/python.real")
    for path in libraries_of(python, *library.glob("lib-dynload/*.so")):
        shutil.copy(path, top / "lib")
    (top / "bin").mkdir()
    (top / "bin" / library.name).write_text(
        LAUNCHER.replace("LOADER", next(top.glob("lib/ld*.so*")).name))
    (top / "bin" / library.name).chmod(0o755)
    (top / "bin/python3").symlink_to(library.name)
    return top
