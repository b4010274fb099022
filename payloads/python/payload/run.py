"""Runs a payload's module, whatever its style."""
import os
import re
import sys

from payload.args import json_for_literal, read_args, render
from payload.base import MYPY, TEXT, Failure, to_bytes, to_native
from payload.program import run_program
from payload.python_module import check_python, report_crash, run_python

if MYPY:
    from typing import Any, Dict, Optional
    from payload.importer import Importer
    from payload.program import Wrapper

UNFIT_FOR_LITERAL = re.compile(br"[^ -~]|\\[^u]")


def run(importer, manifest, wrapped=None):
    # type: (Importer, Dict[str, Any], Optional[Wrapper]) -> int
    live = os.environ.pop("MODBALL_LIVE_FD", "")
    if live.isdigit():  # only native modules write there
        os.closerange(int(live), int(live) + 1)
    style = manifest.get("style")
    if style not in ("python", "want_json", "jsonargs", "old", "binary"):
        raise Failure("%s is a %s module, which Python cannot run; run the payload with "
                      "modball-stub-ARCH" % (manifest.get("name"), style))
    data, envelope = read_args(importer.payload)
    args = envelope["ANSIBLE_MODULE_ARGS"]
    tmpdir = args.get("_ansible_tmpdir")
    stale = tmpdir is not None and not os.path.isdir(to_native(TEXT(tmpdir)))
    if stale:
        args["_ansible_tmpdir"] = None
    if style != "python":
        return run_program(importer.payload, manifest, envelope, wrapped)
    check_python(manifest)
    if stale or UNFIT_FOR_LITERAL.search(data):
        data = to_bytes(render(envelope, json_for_literal))
    try:
        run_python(importer, to_native(manifest["fqn"]), data)
    except Exception:
        crash = sys.exc_info()
    report_crash(crash)
    return 1
