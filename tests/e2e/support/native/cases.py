"""The differential cases. "@" is the root of the tree in tree.py, and the working directory."""

import grp
import hashlib
import os
import pwd
from dataclasses import dataclass

# Only root can give a file away.
if os.geteuid() == 0:
    USER, GROUP, UID, GID = "daemon", "daemon", 4321, 4322
else:
    UID, GID = os.geteuid(), os.getegid()
    USER, GROUP = pwd.getpwuid(UID).pw_name, grp.getgrgid(GID).gr_name
NEW = hashlib.sha1(b"new\n").hexdigest()


@dataclass
class Case:
    module: str
    args: dict
    says: str  # for a failure that we word differently: what our message must hold
    since: int  # the first ansible-core 2.N that behaves as the native module does
    until: int  # the first that no longer does, or 0
    env: dict
    times: bool  # whether the files' times are compared too
    text: bytes  # what the file "conf" holds, if there is one

    def __str__(self):
        words = [f"{key.replace('_ansible_', '')}={value}" for key, value in self.args.items()]
        return ascii(" ".join([self.module, *words, *self.env]))[1:-1][:100]


CASES = []


def case(module, says=None, since=0, until=0, env=None, times=True, check=False, text=None, **args):
    """With `check`, adds the case twice more: with diff, and with diff in check mode."""
    modes = [{"_ansible_diff": True}, {"_ansible_diff": True, "_ansible_check_mode": True}]
    for mode in modes if check else [{}]:
        CASES.append(Case(module, {**args, **mode}, says, since, until, env or {}, times, text))


def ping_cases():
    case("ping", check=True)
    for data in ["", "\u00e9\U0001f600\0", 5, 1.5, True, [1, "x"], {"a": None}]:
        case("ping", data=data)
    case("ping", data="crash", says="boom")
    case("ping", colour="red", size=1)
    case("ping", colour="red", _ansible_ignore_unknown_opts=True, since=17)


def slurp_cases():
    for name in ["file", "empty", "bytes", "link", "sp ace \u00e9"]:
        case("slurp", src="@/" + name)
    for path in ["file", "~/file", "$PLACE/a", "${PLACE}/sub/../b"]:
        case("slurp", path=path)
    case("slurp", src="@/file", check=True)
    case("slurp", src="@/file", path="@/other")
    for path in ["@/missing", "@/broken", "@/dir", "$UNSET/x", "${PLACE",
                 "~nobody-at-all/x", "~root/-"]:
        case("slurp", src=path)
    case("slurp", src="@/loop", says="loop")
    case("slurp")
    case("slurp", src="@/file", mode=1)


def tempfile_cases():
    case("tempfile", check=True)
    case("tempfile", state="directory")
    case("tempfile", path="@/dir", prefix="ansible.x-", suffix=".conf")
    case("tempfile", path="@/dir", state="directory", suffix="_d")
    case("tempfile", path="dirlink/../dir/")
    case("tempfile", env={"TMPDIR": "@/missing", "TEMP": "@/dir"})
    case("tempfile", path="@/missing", says="No such file or directory")
    case("tempfile", path="@/file", state="directory", says="Not a directory")
    case("tempfile", state="socket")


def stat_cases():
    quick = {"get_mime": False, "get_attributes": False}
    for name in ["file", "dir", "link", "fifo", "missing", "sp ace \u00e9"]:
        case("stat", path="@/" + name)
    for name in ["empty", "setuid", "twin", "shared", "broken", "chain", "dirlink", "dir/",
                 "dirlink/sub/c", "dir/to_plain", "loop", "missing/below"]:
        case("stat", path="@/" + name, **quick)
    for name in ["link", "dirlink", "broken"]:
        case("stat", path=name, follow="yes", **quick)
    for algorithm in ["md5", "sha1", "sha224", "sha256", "sha384", "sha512", "crc"]:
        case("stat", path="@/bytes", checksum_algorithm=algorithm, **quick)
    case("stat", path="link", follow=True)
    case("stat", path="/dev/null", **quick)
    case("stat", path="", **quick)
    case("stat", name="file", checksum="md5", mime=0, attr="off", check=True)
    case("stat", dest="file", get_checksum=False, **quick)
    case("stat", path="file", get_size=False, _ansible_ignore_unknown_opts=True, since=17, **quick)
    case("stat", path="file/below", **quick)
    case("stat", path="loop", follow=True, says="link", **quick)
    case("stat", path="file", follow="perhaps", says="'follow'")
    case("stat", path="file", env={"PATH": "@/emptydir"})


def command_cases():
    for line in ["echo hi", "true", "false", "echo 'a  b' \"c d\" e\\ f # g", "echo a | b > c",
                 "echo $PLACE ${PLACE}x $UNSET ~ ~/x a~ '$PLACE'", "./script 1 2", "touch made",
                 "printf 'a\\n\\n\\r\\n'", "printf 'a\\0b\\303\\251'", "cat", "ls missing",
                 "sh -c 'kill -TERM $$'", "sh -c 'echo o; echo e >&2; exit 3'"]:
        case("command", _raw_params=line)
    for line in ["echo a | tr a b > made", "echo $0 $PLACE '$PLACE'", "exit 7", "no-such-tool",
                 "echo one\necho two >&2", "yes | head -n 2", "umask"]:
        case("command", _raw_params=line, _uses_shell=True)
    for line in ["no-such-tool x", "./file", "./dir", "./bare"]:
        case("command", _raw_params=line, says="Error executing command " + line.split()[0])
    for line in ["file", "dir", "bare"]:
        case("command", _raw_params=line, env={"PATH": "@/missing:@/other:@"},
             says="Error executing command " + line)
    case("command", _raw_params="script 1", env={"PATH": "@/emptydir:"})
    case("command", _raw_params="dir dir/sub", env={"PATH": "@:/usr/bin:/bin"})
    for line in [" ", ""]:
        case("command", _raw_params=line, says="no command given")
    case("command", _raw_params="echo 'open", says="quotation")
    case("command", cmd="echo hi", since=20)
    case("command", argv=["echo", "a b", "$PLACE", 5, ""])
    case("command", argv=["echo", None, "a"], since=20)
    case("command", argv="echo,a")
    case("command", argv=["echo", "a  b", "$PLACE"], _uses_shell=True)
    case("command", argv=["echo", "$PLACE", "~"], expand_argument_vars=False, since=16)
    case("command", argv=["echo"], _raw_params="echo", says="mutually exclusive")
    case("command", argv=[], says="no command given")
    case("command", says="no command given")
    case("command", _raw_params="echo $0", _uses_shell=True, executable="/bin/bash")
    case("command", _raw_params="echo $0", _uses_shell=True, _ansible_shell_executable="/bin/bash")
    case("command", _raw_params="echo hi", executable="/bin/bash")
    case("command", _raw_params="touch made", check=True)
    case("command", _raw_params="touch made", _uses_shell=True, check=True)
    for place in ["@/dir", "dirlink", "~"]:
        case("command", _raw_params="pwd", chdir=place)
    case("command", _raw_params="pwd", chdir="@/missing", says="Unable to change directory")
    case("command", _raw_params="touch made", chdir="dir", creates="a")
    for pattern in ["file", "missing"]:
        case("command", _raw_params="touch made", creates=pattern, check=True)
        case("command", _raw_params="touch made", removes=pattern, check=True)
    for pattern in ["@/d*/[ab]", "*.none", "broken", "file/", "fil\\e", "dir/?", "sp ace ?",
                    "*i*e", "fil[!a-d]", "fil[!e]", "fil[]e]", "fil[e", "fil[f-]", "file**",
                    "*hidden", ".hid*"]:
        case("command", _raw_params="touch made", creates=pattern)
    case("command", _raw_params="touch made", creates="file", removes="missing")
    case("command", _raw_params="touch made", creates="missing", removes="missing")
    for text in ["a\0b", "line\n", ""]:
        case("command", _raw_params="od -c", stdin=text)
    case("command", _raw_params="wc -c", stdin="abc", stdin_add_newline=False)
    case("command", _raw_params="wc -c", stdin="x" * 200000)
    case("command", _raw_params="echo hi", strip_empty_ends=False)


def mode_cases():
    for mode in ["0600", "755", "0o640", 0o600, 644, "4750", "0", "0644", "u+x", "go-r", "a=",
                 "u=rw,g=r,o=", "+x", "=rw", "-r", "+w", "a+X", "g=u", "o+g-r", "ug+s",
                 "o+t", "+t", "u+t,o+s", "a=rwxst", "u+x,", ""]:
        case("file", path="file", mode=mode)
    for mode in ["a=rX", "g-s", "g=rx", "755", "u=rwx,go="]:
        case("file", path="shared", mode=mode)
    for mode in ["u=rw", "o=u"]:
        case("file", path="setuid", mode=mode)
    for mode in ["u+x,g+X", "u=rwx,go=u-w", "a-x,a+X"]:
        case("file", path="file", mode=mode, since=20)
    for mode in ["u+z", "z+x", "rwx", "0999", "preserve"]:
        case("file", path="file", mode=mode)
    case("file", path="file", mode=[1], says="mode")


def file_cases():
    for name in ["file", "dir", "link", "twin", "missing", "fifo", "dirlink", "broken"]:
        case("file", path=name)
        case("file", path=name, state="file")
        case("file", path=name, state="directory", mode="0711")
        case("file", path=name, state="touch", says="nowhere" if name == "broken" else None)
    for name in ["file", "dir", "link", "dirlink", "broken", "missing", "emptydir/"]:
        case("file", path="@/" + name, state="absent", check=True)
    case("file", path="file/below", state="absent")
    for name in ["file", "link", "dir"]:
        case("file", path=name, mode="0700", owner=USER, group=GROUP, check=True)
    case("file", path="file", owner=UID, group=str(GID))
    case("file", path="setuid", owner=USER, mode="6755")
    case("file", path="link", state="file", follow=False, mode="0600")
    case("file", path="link", follow=False, owner=USER, check=True)
    case("file", path="file", owner="nobody-at-all")
    case("file", path="file", group="nobody-at-all")
    case("file", path="file", owner="nobody-at-all", _ansible_check_mode=True, says="look up")
    case("file", path="new", state="directory", owner="nobody-at-all", _ansible_check_mode=True)
    case("file", path="missing", state="file", mode="0600", check=True)
    case("file", path="file", state="pipe")
    case("file", path="file", state="file", src="other")
    case("file", path="file", state="file", recurse=True)
    case("file", dest="dir", state="file", recurse=False, _original_basename="a", mode="0600")
    case("file", dest="dirlink", state="file", _original_basename="missing")
    for name in ["file", "bytes", "missing", "dir", "link"]:
        case("file", path=name, _diff_peek=True)

    case("file", path="@/new", state="directory", check=True)
    case("file", path="new/er/est/", state="directory", mode="0750", owner=USER, check=True)
    case("file", path="shared/new", state="directory")
    case("file", path="dirlink", state="directory", follow=False)
    case("file", path="file/new", state="directory", says="Not a directory")
    case("file", path="new", recurse=True)
    case("file", path="dir", state="directory", recurse=True, mode="u=rwX,go=", check=True)
    case("file", path="dir", recurse=True, follow=False, mode="0700", owner=USER, group=GROUP)
    case("file", path="dir", recurse=True, owner=USER)
    case("file", path="plain", recurse=True, mode="u+r")
    case("file", path="plain", recurse=True, modification_time="200102030405.06")

    case("file", path="new", state="touch", mode="u=rw,g=,o=", owner=USER, check=True)
    case("file", path="file", state="touch", check=True)
    case("file", path="missing/new", state="touch", says="No such file or directory")
    keep = {"modification_time": "preserve", "access_time": "preserve"}
    case("file", path="file", state="touch", check=True, **keep)
    case("file", path="new", state="touch", **keep)
    case("file", path="file", modification_time="202001020304.05", check=True)
    case("file", path="file", modification_time="now", access_time="preserve")
    case("file", path="dir", access_time="2020-07-01", access_time_format="%Y-%m-%d", check=True)
    case("file", path="file", modification_time="yesterday", says="yesterday")


def link_cases():
    for state in ["link", "hard"]:
        case("file", path="new", src="@/file", state=state, check=True)
        case("file", path="@/other", src="@/file", state=state, force=True, check=True)
        case("file", path="new", src="@/file", state=state, mode="0600", owner=USER)
        case("file", path="new", src="missing", state=state)
        case("file", path="new", state=state, says="src")
        case("file", path="missing/new", src="@/file", state=state, says="No such file")
        case("file", path="@/emptydir", src="@/file", state=state)
        for name in ["other", "link", "broken", "twin"]:
            case("file", path="@/" + name, src="@/file", state=state)
        for name in ["link", "twin"]:
            case("file", path="@/" + name, src="@/other", state=state, force=True)
    case("file", path="@/link", src="file", state="link", check=True)
    case("file", path="@/link", src="other", state="link", check=True)
    case("file", path="@/link", state="link")
    case("file", path="@/link", state="link", follow=False)
    case("file", path="dir/new", src="a", state="link")
    case("file", path="dir/new", src="file", state="link")
    case("file", path="new", src="missing", state="link", force=True, check=True)
    case("file", path="new", src="missing", state="link", force=True, follow=False, owner=USER)
    case("file", path="@/dirlink", src="plain", state="link")
    for name in ["emptydir", "dir"]:
        case("file", path="@/" + name, src="@/plain", state="link")
        case("file", path="@/" + name, src="@/plain", state="link", force=True)
    case("file", path="twin2", src="@/twin", state="hard", check=True)
    case("file", path="twin2", src="@/twin", state="hard", mode="0600")
    case("file", path="twin2", state="hard")
    case("file", path="new", src="file", state="hard")
    case("file", path="new", src="link", state="hard", since=20)
    case("file", path="new", src="link", state="hard", follow=False)
    case("file", path="new", src="@/dir", state="hard", says="not permitted")


def copy_cases():
    sent = {"src": "@/upload", "_original_basename": "name", "checksum": NEW}
    for name in ["new", "file", "other", "dir", "dir/", "dirlink", "link", "broken", "twin",
                 "dir/to_other", "shared/new", "made/here/", "missing/new"]:
        case("copy", dest="@/" + name, **sent)
    case("copy", dest="@/setuid", since=20, **sent)
    for name in ["new", "file", "link", "made/"]:
        case("copy", dest="@/" + name, mode="0640", owner=USER, group=GROUP, check=True, **sent)
    for name in ["link", "chain", "broken"]:
        case("copy", dest="@/" + name, follow=True, **sent)
    for name in ["new", "file", "broken"]:
        case("copy", dest=name, force=False, **sent)
        case("copy", dest=name, backup=True, **sent)
    for mode in ["u+x", "g=u", "preserve", 0o4711]:
        case("copy", dest="@/new", mode=mode, **sent)
    for command in ["grep -q new %s", "grep -q old %s", "sh -c 'echo o; echo e >&2; exit 2' %s",
                    "test -x %s", "test 5%% != 5 -a -f %s"]:
        case("copy", dest="@/file", validate=command, mode="0755", **sent)
    case("copy", dest="@/file", validate="true", **sent)
    case("copy", dest="@/file", validate="no-such-tool %s", says="no-such-tool", **sent)
    case("copy", dest="@/file", unsafe_writes=True, **sent)
    case("copy", dest="@/made/here/", directory_mode="0700", owner=USER, **sent)
    case("copy", src="@/upload", dest="@/made/", _original_basename="sub/name")
    case("copy", src="@/upload", dest="@/dir", _original_basename="more/name")
    case("copy", src="@/upload", dest="@/dir")
    case("copy", src="@/upload", dest="@/new", checksum="0" * 40)
    case("copy", src="@/missing", dest="@/new")
    case("copy", src="@/upload")
    case("copy", src="@/same", dest="@/file", check=True)
    case("copy", src="@/same", dest="@/file", mode="0600", backup=True, check=True)
    case("copy", src="@/same", dest="@/link", times=False)
    case("copy", src="@/same", dest="@/link", follow=True)

    there = {"remote_src": True}
    case("copy", src="@/other", dest="@/new", check=True, **there)
    for name in ["file", "dir", "made/", "fresh", "link"]:
        case("copy", src="@/fresh", dest="@/" + name, **there)
    for name in ["bytes", "link", "empty", "script"]:
        case("copy", src=name, dest="new", **there)
    case("copy", src="@/script", dest="@/file", mode="preserve", backup=True, **there)
    case("copy", src="@/same", dest="@/file", mode="preserve", **there)
    case("copy", src="@/fresh", dest="@/file", validate="grep -q fresh %s", **there)

    there["times"] = False
    for source in ["@/plain", "@/plain/"]:
        for name in ["new", "new/", "emptydir", "stale"]:
            case("copy", src=source, dest="@/" + name, **there)
        case("copy", src=source, dest="@/new", owner=USER, group=GROUP, check=True, **there)
        case("copy", src=source, dest="@/stale", owner=USER, check=True, **there)
    case("copy", src="@/plain/", dest="@/plain", **there)
    case("copy", src="@/plain", dest="@/", **there)
    case("copy", src="@/plain/", dest="@/new", mode="0700", directory_mode="0711", **there)
    case("copy", src="@/plain/", dest="@/stale", mode="preserve", **there)
    case("copy", src="@/plain/", dest="@/stale", force=False, **there)
    case("copy", src="@/plain/", dest="@/stale", backup=True, **there)
    case("copy", src="@/plain/", dest="@/file", says="is a file", since=20, **there)
    for follow in [None, True, False]:
        case("copy", src="@/dir/", dest="@/new", local_follow=follow, **there)
    case("copy", src="@/dir/", dest="@/emptydir", local_follow=False, **there)


for add_cases in (ping_cases, slurp_cases, tempfile_cases, stat_cases, command_cases, mode_cases,
                  file_cases, link_cases, copy_cases):
    add_cases()
