"""A payload's command line."""
import os
import sys

from payload.archive import Archive, Folder
from payload.args import read_manifest
from payload.base import MYPY, Failure, reporting
from payload.explode import explode
from payload.importer import Importer
from payload.run import run

if MYPY:
    from typing import List
    from payload.archive import Payload


def start(payload):
    # type: (Payload) -> int
    return run(Importer(payload), read_manifest(payload))


def dispatch(path, words):
    # type: (str, List[str]) -> int
    debug_dir = os.path.join(os.path.dirname(path), "debug_dir")
    if os.path.isdir(path) and words in ([], ["execute"]):
        return start(Folder(path))
    if not words:
        return start(Archive(path))
    if words in (["explode"], ["explode", "--force"]):
        return explode(Archive(path), debug_dir, len(words) == 2)
    if words != ["execute"]:
        raise Failure("usage: %s [explode [--force] | execute]" % path)
    if not os.path.isdir(debug_dir):
        raise Failure("there is no %s; run %s explode first" % (debug_dir, path))
    return start(Folder(debug_dir))


if __name__ == "__main__":
    sys.exit(reporting(dispatch, os.path.abspath(os.path.dirname(__file__)), sys.argv[1:]))
