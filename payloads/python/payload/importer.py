"""Imports from a payload."""
import errno
import os
import sys

from payload.base import MYPY, PY2

if MYPY:
    from typing import Any, Optional
    from payload.archive import Payload

ModuleType = type(sys)


class Importer(object):
    """Imports Ansible's packages from the payload, and never from an Ansible on the host."""

    def __init__(self, payload):
        # type: (Payload) -> None
        self.payload = payload
        self.main = ""  # the module that runs as __main__

    def member(self, name):
        # type: (str) -> Optional[str]
        stem = name.replace(".", "/")
        for member in stem + "/__init__.py", stem + ".py":
            if self.payload.has(member):
                return member
        return None

    def find_module(self, name, path=None):
        # type: (str, Any) -> Optional[Importer]
        package, dot, _ = name.partition(".")
        if package not in ("ansible", "ansible_collections"):
            return None
        if self.member(name):
            return self
        if not dot:
            raise ImportError("No module named %s in the payload" % name)
        return None  # six has its own importer, and every __path__ stays within the payload

    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> Any
        if not self.find_module(name):
            return None
        from importlib.machinery import ModuleSpec
        spec = ModuleSpec(name, self, origin=self.get_filename(name))  # type: ignore
        spec.has_location = True
        if self.is_package(name):
            spec.submodule_search_locations = [os.path.dirname(self.get_filename(name))]
        return spec

    def create_module(self, spec):
        # type: (Any) -> None
        return None

    def exec_module(self, module):
        # type: (Any) -> None
        exec(self.get_code(module.__name__), module.__dict__)

    def load_module(self, name):
        # type: (str) -> Any
        """Python 2's way in."""
        module = sys.modules.setdefault(name, self.blank_module(name, name))
        try:
            self.exec_module(module)
        except BaseException:
            sys.modules.pop(name, None)
            raise
        return sys.modules[name]

    def blank_module(self, name, known_as):
        # type: (str, str) -> Any
        module = ModuleType(str(known_as))  # type: Any
        module.__file__, module.__loader__ = self.get_filename(name), self
        module.__package__ = name if self.is_package(name) else name.rpartition(".")[0]
        if self.is_package(name):
            module.__path__ = [os.path.dirname(module.__file__)]
        if not PY2:
            module.__spec__ = self.find_spec(name)
        return module

    def require(self, name):
        # type: (str) -> str
        member = self.member(name)
        if not member:
            raise ImportError("No module named %s in the payload" % name)
        return member

    def is_package(self, name):
        # type: (str) -> bool
        return self.require(name).endswith("/__init__.py")

    def get_filename(self, name):
        # type: (str) -> str
        return self.payload.path + "/" + self.require(name)

    def get_code(self, name):
        # type: (str) -> Any
        return compile(self.payload.read(self.require(name)), self.get_filename(name), "exec",
                       dont_inherit=True)

    def get_source(self, name):
        # type: (str) -> Any
        source = self.payload.read(self.require(self.main if name == "__main__" else name))
        return source if PY2 else source.decode("utf-8", "replace")

    def get_data(self, path):
        # type: (str) -> bytes
        member = os.path.relpath(path, self.payload.path)
        if not self.payload.has(member):
            raise IOError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return self.payload.read(member)
