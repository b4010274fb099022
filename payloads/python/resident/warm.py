"""Does ahead of the fork what each task would do alike, and hides that it did."""
import gc
import sys

from payload.base import MYPY, Failure, import_module
from payload.importer import Importer
from payload.python_module import ANSIBLE_LOADER, BASIC
from resident.compiled import relocate
from resident.imports import HostImports

if MYPY:
    from typing import Any, Callable, Dict, List, Optional, Set, Tuple
    from payload.archive import Archive
    from resident.compiled import CodeStore

PROFILES = "ansible.module_utils._internal._json._profiles._module_legacy_"
CORE_MODULES = (BASIC, ANSIBLE_LOADER, PROFILES + "c2m", PROFILES + "m2c")
MAX_COMPILED_AHEAD = 1 << 20  # a larger source would keep the link waiting


def load_locale():
    # type: () -> None
    """Every AnsibleModule sets the locale, and the C library reads its files only once."""
    locale = sys.modules.get("locale")
    if locale:
        try:
            before = locale.setlocale(locale.LC_ALL)
            locale.setlocale(locale.LC_ALL, "")
            locale.setlocale(locale.LC_ALL, before)
        except locale.Error:
            pass


class WarmImporter(Importer):
    """The importer of every task, which holds the core module_utils of the first."""

    def __init__(self, store):
        # type: (CodeStore) -> None
        self.store = store
        self.host = HostImports()
        self.main = ""
        self.core = None  # type: Optional[str]
        self.usable = True
        self.loaded = {}  # type: Dict[str, Any]
        self.ahead = set()  # type: Set[Tuple[str, int]]
        self.pins = []  # type: List[Tuple[Dict[str, Any], str, Callable[[str], Any], str]]

    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> Any
        return self.host.find_spec(name) or Importer.find_spec(self, name)

    def get_code(self, name):
        # type: (str) -> Any
        member = self.require(name)
        code = self.loaded[member] = self.store.get(self.payload, member)  # type: ignore
        return relocate(code, self.payload.path + "/" + member)

    def import_core(self, core):
        # type: (str) -> None
        self.core, self.root = core, self.payload.path
        sys.meta_path.insert(0, self)  # type: ignore
        gc.disable()
        try:
            for name in CORE_MODULES:
                if self.member(name):
                    import_module(name)
        except BaseException:  # a real exec will meet the same, and report it
            self.usable = False
            for stream in sys.stdout, sys.stderr:
                stream.flush()
        self.forget_host()

    def forget_host(self):
        # type: () -> None
        """Drops what importing has left in the standard library's caches."""
        for name, cache in ("platform", "_uname_cache"), ("tempfile", "tempdir"):
            if name in sys.modules:
                setattr(sys.modules[name], cache, None)
        for path in list(sys.path_importer_cache):
            if path.startswith(self.payload.path):
                del sys.path_importer_cache[path]
        if hasattr(gc, "freeze"):
            gc.freeze()
        gc.enable()

    def find_pins(self):
        # type: () -> None
        """Finds the variables that hold a path within the first payload, such as __file__."""
        root = self.root
        kinds = {str: str, list: lambda path: [path]}  # type: Dict[Any, Callable[[str], Any]]
        if "pathlib" in sys.modules:
            kinds[sys.modules["pathlib"].PosixPath] = sys.modules["pathlib"].PosixPath
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] != "ansible" or type(module) is not type(sys):
                continue
            for scope in vars(module), getattr(vars(module).get("__spec__"), "__dict__", {}):
                for key, value in scope.items():
                    kind = type(value)
                    if kind in kinds:
                        path = str(value[0] if kind is list and len(value) == 1 else value)
                        if path.startswith(root):
                            self.pins.append((scope, key, kinds[kind], path[len(root):]))

    def compile_ahead(self, member):
        # type: (str) -> None
        try:
            code = self.store.get(self.payload, member)  # type: ignore
        except (Failure, Exception):
            return  # the task will report it, if it does import this
        self.host.import_named(code.co_names)

    def prepare(self, archive, manifest, offered, proceed):
        # type: (Archive, Dict[str, Any], Dict[str, bytes], Callable[[], bool]) -> None
        """Only a member that comes a second time is compiled ahead: until then, that might be
        work which no task repays. `proceed` serves the link meanwhile."""
        if self.core is not None and self.usable and not self.pins:
            self.find_pins()
            load_locale()
        self.payload = archive
        again = []
        for member, (_, crc, _, size, _, _) in archive.members.items():
            if member in self.loaded or not member.endswith(".py") or member == "__main__.py":
                continue
            if not self.store.note(archive, member, offered.get(member)):
                self.ahead.discard((member, crc))
            elif (member, crc) not in self.ahead and size <= MAX_COMPILED_AHEAD:
                again.append((member, crc))
        if self.core is None:
            self.import_core(manifest["core"])
        for member, crc in again:
            if self.usable and member not in self.loaded and proceed():
                self.compile_ahead(member)
                self.ahead.add((member, crc))

    def move_to(self, archive):
        # type: (Archive) -> None
        """In a task: makes the core look as if it had come from the task's own payload."""
        self.payload = archive
        if archive.path != self.root:
            self.point_at(archive.path)

    def point_at(self, root):
        # type: (str) -> None
        for scope, key, kind, rest in self.pins:
            scope[key] = kind(root + rest)
        for member, code in self.loaded.items():
            relocate(code, root + "/" + member)
