"""The scratch tree that every case starts from, and a comparable record of what it became."""

import os
import shutil
import stat
import time

# qemu 7.2 gives an s390x program only the whole seconds of a file's times.
LONG_AGO = 1000000000.0 if os.environ.get("MODBALL_TEST_STUB") == "s390x" else 1000000000.25

DIRECTORIES = {
    "dir": 0o755, "dir/sub": 0o750, "emptydir": 0o755, "shared": 0o2775, "tmp": 0o700,
    "plain": 0o755, "plain/deep": 0o700, "plain/hollow": 0o555,
    "stale": 0o755, "stale/deep": 0o755, "facts.d": 0o755,
}
FILES = {
    "file": (b"hello\n", 0o644),
    "same": (b"hello\n", 0o640),
    "other": (b"other\n", 0o604),
    "upload": (b"new\n", 0o600),
    ".hidden": (b"", 0o644),
    "empty": (b"", 0o644),
    "bytes": (bytes(range(256)) * 260, 0o644),
    "setuid": (b"x", 0o6755),
    "fresh": (b"fresh\n", 0o644),
    "twin": (b"twin\n", 0o644),
    "sp ace \u00e9": (b"space\n", 0o644),
    "script": (b'#!/bin/sh\necho "ran $*"\n', 0o755),
    "bare": (b"echo no shebang\n", 0o755),
    "dir/a": (b"a\n", 0o644),
    "dir/b": (b"b\n", 0o755),
    "dir/sub/c": (b"c\n", 0o600),
    "plain/one": (b"one\n", 0o640),
    "plain/deep/two": (b"two\n", 0o755),
    "stale/one": (b"older\n", 0o666),
    "stale/extra": (b"extra\n", 0o644),
    "facts.d/json.fact": (b'{"a": [1, "two"]}', 0o644),
    "facts.d/ini.fact": (b"# note\n[one]\nKey = a b\nother: 2\n  more\n\n[two]\n", 0o644),
    "facts.d/run.fact": (b"#!/bin/sh\necho '{\"ran\": true}'\n", 0o755),
    "facts.d/ignored.txt": (b"{}", 0o644),
}
LINKS = {
    "link": "file", "chain": "link", "dirlink": "dir", "broken": "nowhere", "loop": "loop",
    "dir/to_other": "../other", "dir/to_plain": "../plain",
}


def plant(root):
    """`root` itself stays, since it may be a runner's working directory."""
    os.makedirs(root, exist_ok=True)
    for entry in os.scandir(root):
        (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry)
    for name, mode in DIRECTORIES.items():
        os.mkdir(f"{root}/{name}")
        os.chmod(f"{root}/{name}", mode)
    for name, (content, mode) in FILES.items():
        with open(f"{root}/{name}", "wb") as stream:
            stream.write(content)
            stream.flush()
            os.fchmod(stream.fileno(), mode)
    for name, target in LINKS.items():
        os.symlink(target, f"{root}/{name}")
    os.link(f"{root}/twin", f"{root}/twin2")
    os.mkfifo(f"{root}/fifo")
    for name in [*DIRECTORIES, *FILES, *LINKS, "fifo"]:
        if name != "upload":
            os.utime(f"{root}/{name}", (LONG_AGO, LONG_AGO), follow_symlinks=False)


def moment(seconds):
    return "now" if abs(seconds - time.time()) < 3600 else seconds


def survey(root, times=True, prefix=""):
    """Maps each name to its mode, owner, contents and times, opening up what it has recorded."""
    found = {}
    for entry in os.scandir(root):
        status = entry.stat(follow_symlinks=False)
        facts = [stat.filemode(status.st_mode), status.st_uid, status.st_gid]
        if stat.S_ISLNK(status.st_mode):
            facts.append(os.readlink(entry))
        elif stat.S_ISDIR(status.st_mode):
            if status.st_mode & 0o500 != 0o500:
                os.chmod(entry, 0o700)
            found.update(survey(entry.path, times, f"{prefix}{entry.name}/"))
        elif stat.S_ISREG(status.st_mode):
            if not status.st_mode & 0o400:
                os.chmod(entry, 0o400)
            with open(entry, "rb") as stream:
                facts += [stream.read(), status.st_nlink, times and moment(status.st_mtime)]
        found[prefix + entry.name] = facts
    return found
