# Starts the runner: see docs/protocol.md. This may travel on a command line, so keep it short, and
# free of single quotes, backslashes and exclamation marks.
import sys
sys.path[:] = filter(None, sys.path)


def say(words):
    # type: (str) -> None
    sys.stdout.write(chr(10).join(["", sys.argv[1] + " " + words, ""]))
    sys.stdout.flush()


def take(count):
    # type: (int) -> bytes
    data = b""
    while len(data) < count:
        select.select([0], [], [], 600)[0] or sys.exit(1)
        data += os.read(0, count - len(data)) or sys.exit(1)
    return data


try:
    if sys.version_info < tuple(map(int, sys.argv[2].split("."))):
        raise ImportError("Python %s is older than %s" % (sys.version.split()[0], sys.argv[2]))
    import gc
    gc.disable()
    import binascii, errno, fcntl, json, marshal, os, select, signal, struct, time  # noqa
    if sys.argv[0] == "-":
        os.dup2(7, 0)
except ImportError:
    say("unfit %s" % sys.exc_info()[1])
    sys.exit(1)
except OSError:
    sys.exit(77)
try:
    magic = __import__("_frozen_importlib_external").MAGIC_NUMBER
except ImportError:
    magic = __import__("imp").get_magic()
try:
    import zlib
except ImportError:
    magic = b""
say("python " + ("0" * 8 if sys.flags.optimize or not magic else binascii.hexlify(magic).decode()))
# What a dead runner has left unread is the data of a task, and must not be taken for code.
take(len(sys.argv[1]) + 1) == (sys.argv[1] + " ").encode() or sys.exit(1)
line = take(1)
while not line[-1:] == chr(10).encode():
    line += take(1)
body = take(int(line.split()[1]))
if line[:1] == b"b":
    code = marshal.loads(zlib.decompress(body))
else:
    code = compile(body, "<modball>", "exec")
scope = {"__name__": "modball"}  # type: dict
exec(code, scope)
scope["serve"](code)
