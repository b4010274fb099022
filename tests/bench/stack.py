"""The host of the roles in stack/, and what a run of them reported."""
import re
import shutil
from pathlib import Path

from rig import Machine, Rig

PROJECT = Path(__file__).with_name("stack")
SERVICES = ("stack-proxy", "stack-store")

# All that the roles and apt write is in memory. apt gets the cache that a server has and a
# container lacks, lists that count as fresh, and no way to install anything.
ETC = {"sudoers": "alice ALL=(ALL) NOPASSWD: ALL\n",
       "apt/apt.conf.d/zz-bench": 'Dir::Cache::pkgcache "pkgcache.bin";\n'
                                  'Dir::Cache::srcpkgcache "srcpkgcache.bin";\n'
                                  'APT::Get::Download "false";\n',
       **{f"rc{level}.d/S01{name}": "" for level in "2345" for name in SERVICES}}
MOUNTS = ["for dir in /var/lib/apt /var/lib/dpkg; do",
          "mkdir -p /run/up$dir /run/work$dir",
          "mount -t overlay none -o lowerdir=$dir,upperdir=/run/up$dir,workdir=/run/work$dir $dir",
          "done",
          "for dir in /srv /var/cache/apt; do mount -t tmpfs -o mode=755 tmpfs $dir; done",
          "mkdir -p /srv/stack /var/cache/apt/archives/partial /var/lib/apt/periodic",
          "touch /var/lib/apt/periodic/update-success-stamp", "apt-cache gencaches"]


def make_rig(folder, mitogen):
    """A rig whose sshd is in a mount namespace of its own, where the login may use sudo."""
    machine = Machine(Path(folder, "machine"), etc=ETC, mounts=MOUNTS)
    (machine.folder / "etc/init.d").mkdir()
    for name in SERVICES:
        shutil.copy(PROJECT / "daemon", machine.folder / "etc/init.d" / name)
    shutil.copytree(PROJECT, Path(folder, "stack"))
    return Rig(folder, mitogen, machine)


def results_in(text):
    """The statuses of a task's items, if it has any; a line that sums them up does not count."""
    status = "^(ok|changed|skipping|included|failed|fatal):"
    return re.findall(status + r".*\(item=", text, re.M) or re.findall(status, text, re.M)


def statuses(output):
    """Each task's name, with the status of each of its results."""
    parts = re.split(r"^(?:TASK|RUNNING HANDLER) \[(.*)\] \**$", output, flags=re.M)
    return [(name, results_in(text)) for name, text in zip(parts[1::2], parts[2::2])]


def check(tool, output, expected):
    """Stops the benchmark unless a run changed nothing, and gave the statuses of `expected`."""
    found = statuses(output)
    odd = [pair for pair in zip(found, expected) if pair[0] != pair[1] or "changed" in pair[0][1]]
    if odd or not found or len(found) != len(expected):
        raise SystemExit(f"{tool}: {len(found)} of {len(expected)} tasks, and these differ or "
                         f"changed something: {odd}")
