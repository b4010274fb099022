"""The differential cases of the modules that edit and find files. See cases.py."""

import functools

from support.native.cases import GROUP, USER, case

CONF = b"# Port 22\nPort 22\nUser a\n[main]\nUser b\nkey = caf\xc3\xa9\n\n[other]\nlast\n"
BEGIN, END = b"# BEGIN ANSIBLE MANAGED BLOCK\n", b"# END ANSIBLE MANAGED BLOCK\n"


def editor(module):
    return functools.partial(case, module, path="@/conf", text=CONF)


def shared_cases(edit):
    """What the three editors have in common. `edit` changes CONF."""
    edit(check=True)
    edit(mode="0600", owner=USER, group=GROUP, check=True)
    edit(backup=True)
    edit(validate="grep -q main %s")
    edit(validate="sh -c 'echo no >&2; exit 3' %s", says="rc:3 error:no")
    edit(validate="true")
    edit(path="@/dir")
    edit(path="@/missing")


def lineinfile_cases():
    edit = editor("lineinfile")
    shared_cases(functools.partial(edit, line="new"))
    for line in ["Port 22", "Port 2", "", "two\nlines", "ended\n"]:
        edit(line=line)
    for text in [b"", b"bare", b"new"]:
        edit(line="new", text=text)
    for text in [b"a\r\nnew\r\n", b"a\r", b"\xff\0\n"]:
        edit(line="new", text=text, until=15)
    for first in [False, True]:
        edit(regexp="^User", line="User c", firstmatch=first)
        edit(search_string="Port", line="Port 1", firstmatch=first)
        for anchor in ["insertafter", "insertbefore"]:
            for line in ["new", "User b", "Port 22", "last"]:
                edit(line=line, firstmatch=first, **{anchor: r"^\["})
    for anchor in ["BOF", "EOF", "absent", "^last", "^#"]:
        edit(line="new", insertafter=anchor)
        edit(line="new", insertbefore=anchor)
    edit(regexp="^User", line="User b", mode="0640", check=True)
    edit(regexp="^absent", line="User a", insertafter="main")
    edit(regexp="^User", line="new", insertbefore="BOF")
    edit(regexp="", line="new")
    edit(search_string="", line="new")
    edit(regexp=r"caf\w$", line="bytes or characters, by the release")
    for line in [r"\2=\1", r"\g<key>\g<0>0\t\\\-\101\0", r"\3."]:
        edit(regexp=r"^(?P<key>User) (\w)(x)?", line=line, backrefs=True)
    edit(regexp="^absent", line="new", backrefs=True)
    edit(regexp="^User", line=r"\1", backrefs=True, says="group")
    edit(regexp="^User", line=r"\d", backrefs=True, says=r"bad escape \d")
    edit(regexp="(", line="new", says="'('")
    for what in [{"line": "User a"}, {"regexp": "User"}, {"search_string": "["}, {"line": "U"}]:
        edit(state="absent", check=True, **what)
    edit(state="absent", line="x", path="@/missing")
    edit(line="new", path="@/new/deep/file", create=True, check=True)
    edit(line="new", path="new", create=True, mode="0600")
    edit(line="new", path="@/link")
    edit(line="new", path="@/broken", create=True)
    for faulty in [{}, {"state": "absent"}, {"line": "x", "backrefs": True},
                   {"line": "x", "regexp": "a", "search_string": "b"},
                   {"line": "x", "insertafter": "a", "insertbefore": "b"}]:
        edit(**faulty)


def replace_cases():
    edit = editor("replace")
    shared_cases(functools.partial(edit, regexp=r"^User (\w)$", replace=r"Name \1"))
    for regexp in ["^", "$", r"\Z", r"\b", "x*", ".*", r"\s*", r"caf\w$", "(?i)CAF\u00c9",
                   r"\u00e9", r"[a[\]]", "2{,1}", r"(?<=t )2", r"(?P<d>2)(?P=d)", r"[\w-]+\n",
                   "absent", r"(?s)\[main.*\[", r"(?x) Port \s  # why"]:
        edit(regexp=regexp, replace=r"<\g<0>>")
    edit(regexp="User .\n")
    edit(regexp="User", replace="User", mode="0600")
    edit(regexp="a.b", replace="\u00e9", text=b"a\xffb\r\n\0", until=15)
    for bounds in [{"after": r"\[main\]"}, {"before": "User"}, {"after": "User", "before": r"\["},
                   {"after": "absent"}, {"after": "(P)ort", "before": ""}]:
        edit(regexp="^(.+)$", replace=r"# \1", **bounds)
    edit(regexp="absent", replace=r"\1", says="group")
    edit(regexp="hello", path="@/link")
    edit()


def blockinfile_cases():
    edit = editor("blockinfile")
    shared_cases(functools.partial(edit, block="one\ntwo"))
    for text in [b"", b"bare", b"a\r\n", b"a\n" + BEGIN + b"one\n" + END + b"z",
                 BEGIN + b"old\n" + END, END + b"old\n" + BEGIN, BEGIN + b"a\n"]:
        edit(block="one\n", text=text, _ansible_diff=True)
        edit(block="one\n", text=text, state="absent")
    edit(text=BEGIN + b"old\n" + END + b"z\n", check=True)
    for anchor in ["BOF", "EOF", "absent", "^User", "^last", r"(?m)^User a\n.*$", "(?m)absent"]:
        edit(block="one", insertafter=anchor)
        edit(block="one", insertbefore=anchor)
    edit(content="one", marker="<{mark}|{mark}>", marker_begin="a", marker_end="z")
    edit(block="one", path="@/new/file", create=True, mode="0600", check=True)
    edit(path="@/new", create=True)
    edit(path="@/new", state="absent")
    edit(path="@/new", state="absent", create=True)
    edit(block="one", insertafter="a", insertbefore="b")
    for anchor in ["^User a", "^key", "^$"]:
        edit(block="one", insertafter=anchor, append_newline=True, prepend_newline=True, since=16)


def find_cases():
    find = functools.partial(case, "find", paths="@", text=CONF)
    find(paths="@/dir", check=True)
    for file_type in ["any", "directory", "link"]:
        find(paths="@/dir", file_type=file_type, recurse=True, get_checksum=True)
    find(paths="dir/../plain,~/stale/,missing,file")
    find(paths=".", patterns="s*,*y", excludes=["script"])
    find(patterns=[".*e", "t"], excludes="tw", use_regex=True)
    find(patterns="*d*", hidden=True, recurse=True)
    find(paths="@/dir", recurse=True, follow=True)
    for depth in [1, 2]:
        find(patterns="?,two", recurse=True, depth=depth)
    for size in ["6", "-5", "1k", "-0", "1x"]:
        find(size=size, patterns="[a-f]*")
    for age in ["1w", "-1h", "-90", "soon"]:
        find(age=age, patterns="upload,file")
    find(age="-1d", age_stamp="ctime", patterns="file")
    for contains in ["User b$", "main", r".*caf\w$", "a\n.main"]:
        for whole in [False, True]:
            find(patterns="conf,file", contains=contains, read_whole_file=whole)
    find(patterns="conf", contains="a$", text=b"a\r\n")


def add_all():
    for add_cases in (lineinfile_cases, replace_cases, blockinfile_cases, find_cases):
        add_cases()
