"""A payload's command line."""
import os
import sys

from payload.archive import Archive, Folder
from payload.args import parse_object, read_manifest
from payload.base import MYPY, TEXT, Failure, from_native, import_module, reporting, to_native
from payload.debugger import debug, open_console, wrap
from payload.explode import explode
from payload.importer import Importer
from payload.run import run

if MYPY:
    from typing import Any, Dict, List

USAGE = "usage: %s [explode [--force] | execute [--pdb | --wrap COMMAND]]"


def start(archive):
    # type: (Archive) -> int
    importer, manifest = Importer(archive), read_manifest(archive)
    console = os.environ.pop("MODBALL_CONSOLE", "")
    if not console:
        return run(importer, manifest)
    return debug(importer, manifest,
                 open_console(os.path.join(os.path.dirname(archive.path), console)))


def take_on_environment(folder):
    # type: (Folder) -> bool
    """Whether that changed anything."""
    before = dict(os.environ)
    wanted = parse_object(folder.read("environment"), "environment")
    for name, value in wanted.items():
        if not isinstance(value, TEXT) or "\0" in name + value or "=" in name or not name:
            raise Failure("environment: %r must be a variable's name, with a string" % name)
        os.environ[to_native(name)] = to_native(value)
    return dict(os.environ) != before


def follow_shebang(folder, manifest):
    # type: (Folder, Dict[str, Any]) -> None
    """A #! line that has been edited beats all that was chosen for the old one."""
    line = folder.read(to_native(manifest["file"])).partition(b"\n")[0]
    try:
        words = [from_native(word) for word in
                 import_module("shlex").split(to_native(from_native(line[2:])))]
    except ValueError as error:
        raise Failure("%s:1: %s" % (manifest["file"], error))
    if line.startswith(b"#!") and words != manifest["interpreter"]:
        manifest.update(interpreter=words, shebang_edited=True)


def execute(folder, options):
    # type: (Folder, List[str]) -> int
    if options not in ([], ["--pdb"]) and (len(options) != 2 or options[0] != "--wrap"):
        raise Failure(USAGE % sys.argv[0])
    importer, manifest = Importer(folder), read_manifest(folder)
    # Python reads some variables only as it starts.
    if (folder.has("environment") and take_on_environment(folder)
            and manifest.get("style") == "python"):
        os.execv(sys.executable, [sys.executable, folder.path, "execute"] + options)
    if manifest.get("interpreter"):
        follow_shebang(folder, manifest)
    if options == ["--pdb"]:
        return debug(importer, manifest)
    return wrap(importer, manifest, options[1]) if options else run(importer, manifest)


def dispatch(path, words):
    # type: (str, List[str]) -> int
    debug_dir = os.path.join(os.path.dirname(path), "debug_dir")
    if os.path.isdir(path) and words[:1] in ([], ["execute"]):
        return execute(Folder(path), words[1:])
    if not words:
        return start(Archive(path))
    if words in (["explode"], ["explode", "--force"]):
        return explode(Archive(path), debug_dir, len(words) == 2)
    if words[0] != "execute":
        raise Failure(USAGE % path)
    if not os.path.isdir(debug_dir):
        raise Failure("there is no %s; run %s explode first" % (debug_dir, path))
    return execute(Folder(debug_dir), words[1:])


if __name__ == "__main__":
    # Given by -c, for a folder whose own __main__ is older, this takes the folder's name first.
    own_path = os.path.dirname(__file__) if "__file__" in globals() else sys.argv.pop(1)
    sys.exit(reporting(dispatch, os.path.abspath(own_path), sys.argv[1:]))
