"""Hosts that have only busybox."""
import shlex
import shutil
import subprocess

from . import tools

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
