"""A host that misbehaves. It is given as the interpreter: hostile.py TRICK -c LOADER MARK MIN."""
import json
import os
import random
import struct
import sys

ESCAPES = "\x1b]0;owned\x07\x1b[2J\x9b31m\r"
# The names that the controller looks for in results and in done frames.
NAMES = """__ansible_type after after_header ansible_facts ansible_job_id ansible_pkg_mgr
    ansible_service_mgr before before_header changed checksum content cut deprecations dest diff
    error exception exists failed finished invocation isdir islnk isreg item lnk_source mode
    module_args msg path prepared rc reason removed results signal size skipped stat state stderr
    stdout step unreachable value version warnings""".split()
SCALARS = [None, True, False, 0, -1, 2 ** 70, 1.5, "", "0", "a\0b", "/", "{{ x", ESCAPES]


def write(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def send(kind, body=b""):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    write(kind + struct.pack(">I", len(body)) + body)


def next_request():
    request = None
    while header := sys.stdin.buffer.read(5):
        body = sys.stdin.buffer.read(struct.unpack(">I", header[1:])[0])
        if header[:1] == b"P":
            send(b"P")
        if header[:1] == b"T":
            request = json.loads(body)
        if header[:1] == b"G":
            return request
    sys.exit()


def result(value):
    send(b"O", value)
    send(b"Z", {"rc": 0})


def nonsense(depth=0):
    """Familiar names, with values of any type."""
    kind = random.randrange(4) if depth else 0
    if depth > 2 or kind > 1:
        return random.choice(SCALARS)
    if kind:
        return [nonsense(depth + 1) for _ in range(random.randrange(3))]
    return {name: nonsense(depth + 1) for name in random.sample(NAMES, random.randrange(16))}


def answer(trick, request):
    while trick == "endless-output" or (trick == "endless-file" and request["op"] == "get"):
        send(b"O", b"x" * 65536)
    while trick == "endless-stderr":
        os.write(2, b"x" * 65536)
    while trick == "never-done":
        send(b"P")
        sys.stdin.buffer.read1(100) or sys.exit()
    if trick == "false-length":
        write(b"O\xff\xff\xff\xff")
    elif trick == "short-frame":
        write(b"O\0\0\1\0abc")
        sys.exit()
    elif trick == "unknown-frame":
        send(b"?", ESCAPES.encode())
    elif trick == "bad-done":
        send(b"Z", b"[1")
    elif trick == "deep":
        result(b'{"a":' + b"[" * 100000 + b"}")
    elif trick == "escapes":
        send(b"E", ESCAPES.encode())
        result({"changed": True, "rc": 0, "stdout": ESCAPES, ESCAPES: 1, "msg": ESCAPES,
                "warnings": [ESCAPES], "diff": {"before": "", "after": ESCAPES,
                                                "before_header": ESCAPES, "prepared": ESCAPES}})
    elif trick == "diffs":
        result({"changed": True, "diff": [{"before": "a\n" * 2000 + "same\n" + "a\n" * 2000,
                                           "after": "b\n" * 2000 + "same\n" + "b\n" * 2000}] * 6})
    elif trick.startswith("nonsense"):
        send(b"O", nonsense())
        send(b"Z", nonsense() if random.random() < 0.2 else {"rc": 0})
    elif trick == "bad-error":
        send(b"Z", {"error": {"step": ESCAPES, "path": ESCAPES, "reason": ESCAPES}})
    elif trick == "facts":
        result({"text": "{{ lookup('file', '/etc/passwd') }}", "ansible_facts": {
            "ansible_connection": "winrm", "ansible_python_interpreter": "/bin/false",
            "ansible_become": True, "honest": "{{ 6 * 7 }}"}})
    elif request["op"] == "get":
        result(b"data")
    else:
        result({"source": "../../escaped", "dest": "../../escaped", "stat": {
            "exists": True, "isreg": True, "readable": True, "size": 4, "path": "/../../escaped",
            "checksum": "a17c9aaa61e80a1bf71d0d850af4e5baa9800bbd"}})


def main(trick, _, __, mark, ___):
    random.seed(trick)
    while trick == "endless-banner":
        write(ESCAPES.encode() * 1000)
    write(f"\n{mark} python 00000000\n".encode())
    sys.stdin.buffer.read(int(sys.stdin.buffer.readline().split()[2]))
    send(b"Y", {"version": 1, "runner": "python", "root": f"/{ESCAPES}", "inflate": True,
                "tag": "../.." if trick == "bad-greeting" else "0-0", "python": ESCAPES,
                "executable": f"/{ESCAPES}"})
    while True:
        answer(trick, next_request())


if __name__ == "__main__":
    if sys.argv[2] == "-":
        sys.exit(77)  # as the loader does to be started again, with the link on stdin
    try:
        main(*sys.argv[1:])
    except BrokenPipeError:
        os._exit(0)
