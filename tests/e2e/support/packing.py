"""Helpers for the tests that pack modules and open payloads."""
import json
import subprocess
import zipfile

from support import tools

# Answers with the arguments that it was given, byte for byte.
ECHO = '#!/bin/sh\n# WANT_JSON\nprintf \'{"args": \'; cat "$1"; echo }\n'
MANIFEST = '{"format": 1, "name": "made", "style": "old"}'


def write_tree(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())


def pack(modball, *words, to="payload", **settings):
    done = modball("pack", *words, "-o", to, **settings)
    assert (done.status, done.stdout) == (0, ""), done
    return modball.cwd / to


def refusal(modball, *words, **settings):
    """The message of a pack that must fail and leave no file."""
    before = set(modball.cwd.iterdir())
    done = modball("pack", *words, "-o", "refused", **settings)
    assert done.status == 1 and set(modball.cwd.iterdir()) == before, done
    return done.stderr


def make_zip(path, *entries, manifest=MANIFEST):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in [("manifest.json", manifest), *entries]:
            archive.writestr(name, text)
    return path


def members(payload):
    with zipfile.ZipFile(payload) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def manifest(payload):
    return json.loads(members(payload)["manifest.json"])


def own_args(args):
    return {key: value for key, value in args.items() if not key.startswith("_ansible_")}


def packed_args(payload):
    return own_args(json.loads(members(payload)["args"])["ANSIBLE_MODULE_ARGS"])


def output_of(*argv):
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          env=dict(tools.PASSED_ON, PATH=tools.SYSTEM_PATH))
    assert done.returncode == 0, done
    return done.stdout


def result_of(*argv):
    return json.loads(output_of(*argv))
