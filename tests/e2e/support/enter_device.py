"""A login shell for root: enter_device.py ROOT QEMU CPU STUB [ARGS...]

It enters ROOT, in namespaces where programs for the CPU of STUB run under QEMU, if that is not "-".
"""
import ctypes
import os
import subprocess
import sys

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
BINFMT = "/proc/sys/fs/binfmt_misc"


def unshare_with_every_user():
    """Only a process outside the namespace may map more than one id."""
    reader, writer = os.pipe()
    if os.fork() == 0:
        os.read(reader, 1)
        for name in "uid_map", "gid_map":
            with open(f"/proc/{os.getppid()}/{name}", "w") as ids:
                ids.write("0 0 65536")
        os._exit(0)
    failed = ctypes.CDLL(None).unshare(CLONE_NEWUSER | CLONE_NEWNS)
    os.write(writer, b".")
    assert os.wait()[1] == 0 and not failed


def emulate(qemu, cpu, stub):
    with open(stub, "rb") as program:
        magic = "".join(f"\\x{byte:02x}" for byte in program.read(20))
    subprocess.run(["mount", "-t", "binfmt_misc", "none", BINFMT], check=True)
    with open(f"{BINFMT}/register", "w") as table:
        table.write(f":stub:M::{magic}::{qemu}:F")
    os.environ["QEMU_CPU"] = cpu


def main(root, qemu, cpu, stub, *args):
    if qemu != "-":
        unshare_with_every_user()
        emulate(qemu, cpu, stub)
    os.chroot(root)
    os.chdir("/")
    os.execve("/bin/sh", ["sh", *args], {**os.environ, "HOME": "/root", "PATH": "/bin"})


main(*sys.argv[1:])
