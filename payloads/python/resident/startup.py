"""What an interpreter reads only as it starts, and so what a fork would not see change."""
import os
import sys

from payload.base import MYPY, read_file

if MYPY:
    from typing import Any, Dict, Iterable, Iterator, List

# Variables that the interpreter, its libraries or the core module_utils read only as they start.
STARTUP_PREFIXES = ("PYTHON", "__PYVENV", "LD_", "DYLD_", "LC_", "LANG", "TZ", "MALLOC_", "GLIBC_",
                    "OPENSSL_", "CRYPTOGRAPHY_")
STARTUP_NAMES = ("HOME", "LOCPATH", "GCONV_PATH", "UNIXCONFDIR", "UNIXUSRLIBDIR")
STARTUP_FILES = """
    /etc/ld.so.cache /etc/ld.so.preload /etc/localtime /etc/nsswitch.conf /etc/selinux/config
    /usr/lib/locale /usr/lib/locale/locale-archive /etc/ssl/openssl.cnf /etc/pki/tls/openssl.cnf
    /etc/crypto-policies/back-ends/opensslcnf.config""".split()
FLAGS = (("isolated", "-I"), ("ignore_environment", "-E"), ("no_user_site", "-s"),
         ("no_site", "-S"), ("dont_write_bytecode", "-B"), ("optimize", "-O"),
         ("bytes_warning", "-b"))


def own_command():
    # type: () -> List[str]
    """This interpreter with its options."""
    options = [flag for name, flag in FLAGS for _ in range(getattr(sys.flags, name, 0))]
    options += ["-W" + option for option in sys.warnoptions]
    options += ["-X" + (name if value is True else "%s=%s" % (name, value))
                for name, value in getattr(sys, "_xoptions", {}).items()]
    return [sys.executable] + options


def alters_startup(env):
    # type: (Dict[str, str]) -> bool
    return any((name in STARTUP_NAMES or name.startswith(STARTUP_PREFIXES))
               and os.environ.get(name) != value for name, value in env.items())


def identify(path):
    # type: (str) -> Any
    try:
        status = os.stat(path)
    except (OSError, TypeError, ValueError):
        return None
    return status.st_ino, status.st_ctime, status.st_size


def path_files(folder):
    # type: (str) -> Iterator[str]
    """The .pth files in a folder of packages, and the folders that they name."""
    try:
        for name in os.listdir(folder):
            if name.endswith(".pth"):
                yield os.path.join(folder, name)
                for line in read_file(os.path.join(folder, name)).splitlines():
                    if line.strip() and not line.startswith((b"#", b"import ", b"import\t")):
                        yield os.path.join(folder, getattr(os, "fsdecode", str)(line.rstrip()))
    except EnvironmentError:
        return


def startup_paths():
    # type: () -> List[str]
    """A folder of packages is on the import path only if it exists, and it may be the first
    `pip install` that makes it."""
    site, bin_dir = sys.modules.get("site"), os.path.dirname(sys.executable)
    folders = [getattr(site, "USER_SITE", None) or ""] + getattr(site, "getsitepackages", list)()
    paths = [sys.executable, bin_dir + "/pyvenv.cfg", os.path.dirname(bin_dir) + "/pyvenv.cfg",
             os.environ.get("OPENSSL_CONF", ""), os.environ.get("TZ", "").lstrip(":")]
    paths += [path for folder in folders for path in path_files(folder)]
    return paths + folders + sys.path + STARTUP_FILES


def file_of(name):
    # type: (str) -> str
    path = getattr(sys.modules[name], "__dict__", {}).get("__file__")
    return path if isinstance(path, str) else ""


def is_standard(name):
    # type: (str) -> bool
    """Whether this imported module is built in, or of the standard library."""
    path = file_of(name)
    return not path or (path.startswith(os.path.dirname(os.__file__) + "/")
                        and "-packages/" not in path and "customize" not in name)


def module_paths(names):
    # type: (Iterable[str]) -> Iterator[str]
    """The files of these modules, unless they came from a payload. For the standard library, whose
    files are many and are replaced rather than edited, their folders must do."""
    for name in names:
        path = file_of(name)
        if path and not name.startswith(("ansible", "__main__")):
            if is_standard(name):
                yield os.path.dirname(path)
            else:
                yield path[:-1] if path.endswith(".pyc") and os.path.exists(path[:-1]) else path


class Snapshot(object):
    """The state of each file that this interpreter has read, or would have if it had existed."""

    def __init__(self):
        # type: () -> None
        self.files = {}  # type: Dict[str, Any]
        self.modules = set()  # type: set
        self.add(startup_paths())
        self.add_modules()

    def add(self, paths):
        # type: (Iterable[str]) -> None
        for path in set(filter(None, paths)).difference(self.files):
            self.files[path] = identify(path)

    def add_modules(self):
        # type: () -> None
        """Takes in what has been imported since the last call."""
        if len(sys.modules) != len(self.modules):
            known, self.modules = self.modules, set(sys.modules)
            self.add(module_paths(self.modules - known))

    def has_changed(self):
        # type: () -> bool
        return list(map(identify, self.files)) != list(self.files.values())
