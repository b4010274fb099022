"""Imports, ahead of the fork, the host's modules that a payload's code is about to import."""
import sys

from payload.base import MYPY, PY2, import_module
from resident.startup import is_standard

if MYPY:
    from typing import Any, Dict, Iterable, List

# Standard modules that take no note of the time, the environment or the host as they load.
INERT_MODULES = frozenset("""
    ast base64 bz2 calendar codecs configparser copy csv ctypes ctypes.util dataclasses datetime
    decimal difflib email email.encoders email.mime.application email.mime.multipart
    email.mime.nonmultipart email.parser email.policy email.utils filecmp fnmatch getpass glob gzip
    heapq hmac http.client http.cookiejar inspect ipaddress lzma math mimetypes netrc operator
    pathlib pickle pty queue socket ssl string struct tarfile termios textwrap typing urllib.error
    urllib.parse urllib.request xml.etree.ElementTree zipfile""".split())
OTHER_NAMES = {"cookiejar": "http.cookiejar", "http_cookiejar": "http.cookiejar"}

# Likewise of other packages. All that can fetch a URL imports these, and they are slow to load.
INERT_PACKAGES = {"cryptography": ("exceptions", "hazmat.backends", "hazmat.primitives.hashes",
                                   "x509")}


def try_import(name):
    # type: (str) -> None
    try:
        import_module(name)
    except BaseException:  # the task will meet the same, if it does import this
        pass


class HeldPackage(object):
    """The loader of a package that is loaded already."""

    def __init__(self, modules):
        # type: (Dict[str, Any]) -> None
        self.modules = modules

    def create_module(self, spec):
        # type: (Any) -> None
        return None

    def exec_module(self, module):
        # type: (Any) -> None
        sys.modules.update(self.modules)


class HostImports(object):
    """What is not in the standard library stays out of sys.modules until a task imports it, since
    a task that changes sys.path may mean another copy."""

    def __init__(self):
        # type: () -> None
        self.path = list(sys.path)
        self.tried = set()  # type: set
        self.to_hide = []  # type: List[str]
        self.hidden = {}  # type: Dict[str, Dict[str, Any]]

    def import_named(self, words):
        # type: (Iterable[str]) -> None
        """`words` are all the names that some code uses."""
        names = [word.rpartition("six.moves.")[2] for word in words]
        names = [OTHER_NAMES.get(name, name) for name in names]
        for name in INERT_MODULES.intersection(names).difference(sys.modules):
            try_import(name)
        for package in set(() if PY2 else INERT_PACKAGES).intersection(names) - self.tried:
            self.tried.add(package)
            before = set(sys.modules)
            for part in INERT_PACKAGES[package]:
                try_import(package + "." + part)
            self.to_hide += [name for name in set(sys.modules) - before
                             if "." not in name and not is_standard(name)]

    def hide(self):
        # type: () -> None
        while self.to_hide:
            package = self.to_hide.pop()
            self.hidden[package] = dict((name, sys.modules.pop(name)) for name in list(sys.modules)
                                        if name.partition(".")[0] == package)

    def find_spec(self, name):
        # type: (str) -> Any
        """In a task, whose path starts with its payload."""
        if name not in self.hidden or sys.path[1:] != self.path:
            return None
        spec = import_module("copy").copy(self.hidden[name][name].__spec__)
        spec.loader = HeldPackage(self.hidden[name])
        return spec
