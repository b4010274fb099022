"""The manifest, and the arguments in each module style's form."""
import json
import os
import re

from payload.base import MYPY, PY2, STRAY_BYTE, TEXT, Failure, Ordered, read_file
from payload.base import shell_word, to_bytes

if MYPY:
    from typing import Any, Callable, Dict, Tuple
    from payload.archive import Payload


class Number(object):
    """A JSON number that keeps its digits."""

    def __init__(self, digits):
        # type: (str) -> None
        self.digits = digits


def parse_object(data, name):
    # type: (bytes, str) -> Dict[str, Any]
    try:
        encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8"
        value = json.loads(data.decode(encoding).lstrip(u"\ufeff"), object_pairs_hook=Ordered,
                           parse_int=Number, parse_float=Number, parse_constant=Number)
    except (ValueError, RuntimeError) as error:
        raise Failure("%s is not valid JSON: %s" % (name, error))
    if not isinstance(value, dict):
        raise Failure("%s must hold a JSON object" % name)
    return value


def render(value, scalar, margin=""):
    # type: (Any, Callable[[Any], str], str) -> str
    """JSON or a Python literal, as `scalar` decides. A newline for `margin` indents it."""
    if isinstance(value, Number):
        return value.digits
    inner = margin and margin + "    "
    if isinstance(value, dict):
        ends, items = "{}", [scalar(key) + ": " + render(item, scalar, inner)
                             for key, item in value.items()]
    elif isinstance(value, list):
        ends, items = "[]", [render(item, scalar, inner) for item in value]
    else:
        return scalar(value)
    if not items:
        return ends
    return ends[0] + inner + ("," + (inner or " ")).join(items) + margin + ends[1]


def json_for_literal(value):
    # type: (Any) -> str
    """JSON with no escape but \\uXXXX: ansible-core 2.14 pastes it into a literal to respawn."""
    return re.sub(r"\\[^u]", lambda escape: "\\u%04x" % ord(json.loads('"%s"' % escape.group())),
                  json.dumps(value))


def python_literal(value):
    # type: (Any) -> str
    """What repr() gives on Python 3."""
    if not (PY2 and isinstance(value, TEXT)):
        return repr(value)
    quote = '"' if "'" in value and '"' not in value else "'"
    return quote + re.sub(u"[\0-\x1f\x7f-\xa0\\\\%s]|%s" % (quote, STRAY_BYTE),
                          lambda odd: "\\'" if odd.group() == "'" else repr(odd.group())[2:-1],
                          value) + quote


def key_value_pairs(args):
    # type: (Dict[str, Any]) -> str
    return "".join("%s=%s " % (key, shell_word(value if isinstance(value, TEXT)
                                               else render(value, python_literal)))
                   for key, value in args.items())


def paste_args(script, args):
    # type: (bytes, Dict[str, Any]) -> bytes
    """Fills in the markers of a JSONARGS module, in one pass: the args may hold markers too."""
    flat = render(args, json.dumps)
    values = {
        b"<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>": flat,
        b'"<<INCLUDE_ANSIBLE_MODULE_COMPLEX_ARGS>>"': python_literal(TEXT(flat)),
        b'"<<ANSIBLE_VERSION>>"': python_literal(args.get("_ansible_version")),
        b"<<SELINUX_SPECIAL_FILESYSTEMS>>": ",".join(args.get("_ansible_selinux_special_fs") or ()),
        b"syslog.LOG_USER": "syslog." + (args.get("_ansible_syslog_facility") or "LOG_USER"),
    }
    return re.sub(b"|".join(re.escape(marker) for marker in values),
                  lambda marker: to_bytes(values[marker.group()]), script)


def read_manifest(payload):
    # type: (Payload) -> Dict[str, Any]
    manifest = parse_object(payload.read("manifest.json"), "manifest.json")
    version = render(manifest.get("format"), json.dumps)
    if version != "1":
        raise Failure("%s is of format %s, and this code reads 1" % (payload.path, version))
    return manifest


def read_args(payload):
    # type: (Payload) -> Tuple[bytes, Dict[str, Any]]
    """The args as they came, and parsed."""
    name = os.path.join(os.path.dirname(payload.path), "args")
    if "MODBALL_ARGS_FD" in os.environ:
        name = "MODBALL_ARGS_FD"
        number = os.environ.pop(name)
        if not number.isdigit():
            raise Failure("MODBALL_ARGS_FD must be the number of an open descriptor")
        with os.fdopen(int(number), "rb") as pipe:
            data = pipe.read()
    elif payload.has("args"):
        name, data = os.path.join(payload.path, "args"), payload.read("args")
    elif os.path.isfile(name):
        data = read_file(name)
    else:
        raise Failure('this payload holds no arguments (no_log); write them to the file %s, as '
                      '{"ANSIBLE_MODULE_ARGS": {...}}' % name)
    envelope = parse_object(data, name)
    if not isinstance(envelope.get("ANSIBLE_MODULE_ARGS"), dict):
        raise Failure('%s must have the form {"ANSIBLE_MODULE_ARGS": {...}}' % name)
    return data, envelope
