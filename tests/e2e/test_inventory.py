"""Inventories, patterns and settings, with the installed Ansible as the oracle."""
import json

import pytest

from support import tools
from support.packing import write_tree
from support.projects import ansible

INI = r"""
; Hosts before any section.
early
typed a=1 b=1.50 c=True d=true e=None f="'x'" g='[1, "a", {"k": (1, 2)}]' h=0x10 i=010 j=1_000
typed k=1e3 l=1,2 m=-5 n="a b" o= p=1+2 r=56L s=1. t=.5 v="x#y" w=a#b ignored=1
[site:children]   # Its children join as they are defined.
db
web
[web]
web[01:03].example winner=host
early
edge-[a:e:2]:2222
rack[1:2]node[:1]
[2001:db8::1]:2200
[db]
db1 ansible_host=192.0.2.1 ansible_port=23
web02.example
2001:db8::2
[db:vars]
ansible_group_priority=5
tie=db
[web:vars]
tie=web
winner=group
quoted = "a b"
commented = 1 # one
kept = text # all of it
joined = 'a' 'b'
escapes = "a\tb\u00e9\x41\101"
raw = r'a\n'
triple = '''x'y'''
zero = 00
negative = - 3
empty = ()
nested = {'a': [1,], "b": None}
huge = 123456789012345678901234567890
[site:vars]
tie=site
depth=site
[world:children]
site
[world:vars]
depth=world
[world]
db
[all]
direct
[all:vars]
depth=all
[ungrouped]
db1
[nobody]
"""

YAML = """
all:
  hosts:
    top: {mode: 0644, up: yes}
  vars: {from_all: 1, shared: {a: 1}}
  children:
    cache:
      hosts:
        cache[8:10]:2022: {kind: redis}
        cache9: {extra: 1}
      vars: {shared: {b: 2}}
    web:
      hosts: lone
      children:
        canary:
          hosts: {web01.example: {winner: yaml}}
spare:
"""

SCRIPT = """#!/bin/sh
case $1 in
--list) echo '{"cloud": {"hosts": ["vm2", "vm1"], "vars": {"zone": "a"}, "children": ["gpu"]},
               "gpu": ["vm3", "db1"], "bare": {"x": 1}%s}' ;;
--host) echo "{\\"asked\\": \\"$2\\"}" ;;
esac
"""

SITE = {
    "hosts": INI,
    "more/10-static.yml": YAML,
    "more/20-plain": "extra:\n  hosts:\n    no_extension:\n",
    "more/30-json.json": '{"json": {"hosts": {"j1": {"n": 1}}}}',
    "more/40-meta": SCRIPT % ', "_meta": {"hostvars": {"vm1": {"size": 2}}}',
    "more/sub/50-ask": SCRIPT % "",
    "more/notes.md": "ignored = [",
    "more/.hidden": "ignored = [",
    "more/group_vars/all.yml": "file_all: more\nfile_rank: more-all\ntie: file-all-beats-inventory",
    "more/group_vars/site.yaml": "outer_later: more-site",
    "more/group_vars/cache/b.yml": "part: b",
    "more/group_vars/cache/a": "part: a\nonly_a: 1",
    "more/group_vars/cache/deep/c.json": '{"deep": true}',
    "more/group_vars/cache/skip.txt": "[",
    "more/group_vars/cache/b.yml~": "[",
    "more/host_vars/web03.example": "winner: host-file",
    "more/host_vars/web03.example.yml": "winner: second-file-is-not-read",
    "more/host_vars/top.yml": "",
    "book/group_vars/all.yml": "file_all: book\nfile_rank: book-all",
    "book/host_vars/db1.yml": "ansible_port: 24",
    "group_vars/web.yml": "file_rank: first-web\nouter_later: first-web",
}
SOURCES = ["-i", "hosts", "-i", "more", "-i", "listed1, listed2:2200,[::2]:22,"]

PATTERNS = [
    "all", "*", "ungrouped", "site", "world", "db", "nobody", "missing", "localhost", "127.0.0.1",
    "web:db", "db1,web", "web db1", "cloud, cache ,", "web:&db", "!web:site", "&db", "!site",
    "site:!db:!edge*", "all:!~.*\\d:&ungrouped", "web:&missing", "web:!missing", "localhost:web",
    "localhost,!localhost", "*.example", "web0?.example", "edge-[ac]", "edge-[!a]", "ca*", "*e*[3]",
    "~(web|db)\\d+", "~web0[12]\\.example$", "~(?i)VM", "~.*(?:ex)ample,", "~[^\\d]+$",
    "~v\\w{1}\\d", "~(?!vm1)v.*\\d\\Z", "~.*(l)\\1",
    "~.*(?<=b)0", "~edge[\\-\\]]+?[a-c],",
    "web[0]", "web[-1]", "web[1:3]", "web[2:]", "web[1-2]", "web[2:0]", "web[3:99]", "web[:1]",
    "nobody[0]", "site[0:3]:!web[1]", "2001:db8::2", "2001:db8::1,::2", "web:db,vm1",
]


def write(folder, files):
    write_tree(folder, files)
    for name, text in files.items():
        if isinstance(text, str) and text.startswith("#!"):
            (folder / name).chmod(0o755)


def ansible_evaluates(modball, expression, variables=None):
    """What the expression comes to in a playbook in book/, with the site's sources."""
    task = {"copy": {"content": "{{ (%s) | to_json }} " % expression, "dest": "answer"}}
    play = {"hosts": "localhost", "gather_facts": False, "vars": variables or {}, "tasks": [task]}
    write(modball.cwd, {"book/ask.yml": json.dumps([play])})
    ansible(modball, "ansible-playbook", "book/ask.yml", *SOURCES)
    return json.loads((modball.cwd / "book/answer").read_text())


def hosts(modball, pattern, *args, **settings):
    outcome = modball("run", pattern, "--list-hosts", "--json", *args, **settings)
    assert outcome.status == 0, outcome
    return [event["host"] for event in outcome.events]


def evaluate(modball, expression, *args, pattern="all", **settings):
    """What the expression comes to for each host."""
    outcome = modball("run", pattern, "-m", "debug", "--json", "-a",
                      json.dumps({"msg": "{{ %s }}" % expression}), *args, **settings)
    assert outcome.status == 0, outcome
    return {event["host"]: event["result"]["msg"] for event in outcome.results}


def refusal(modball, *args, pattern="all", **settings):
    outcome = modball("run", pattern, "-m", "debug", *args, **settings)
    assert (outcome.status, outcome.stdout) == (1, ""), outcome
    return outcome.stderr


def test_variables_are_those_of_ansible(modball):
    write(modball.cwd, {**SITE, "ansible.cfg": "[defaults]\nplaybook_dir = book"})
    listing = json.loads(ansible(modball, "ansible-inventory", "--list", *SOURCES).stdout)
    seen = evaluate(modball, "hostvars[inventory_hostname]", *SOURCES)
    special = {"group_names", "groups", "playbook_dir", "omit", "ansible_check_mode",
               "ansible_config_file", "ansible_diff_mode", "ansible_forks", "ansible_verbosity",
               "ansible_inventory_sources", "ansible_playbook_python", "ansible_version",
               "ansible_facts"}
    own = {host: {name: value for name, value in variables.items()
                  if name not in special and not name.startswith("inventory_")}
           for host, variables in seen.items()}
    assert len(own) > 25
    assert own == listing["_meta"]["hostvars"]


def test_special_variables_are_those_of_ansible(modball):
    write(modball.cwd, SITE)
    # Ansible loses the inventory_file of a host that is named like a group.
    names = "hostvars | reject('in', ['db', 'bare', 'localhost'])"
    expression = "[groups | dict2items, hostvars.localhost.group_names, %s]" % ", ".join(
        f"{names} | map('extract', hostvars, '{name}') | list"
        for name in ["inventory_hostname", "group_names", "inventory_file", "inventory_dir"])
    seen = evaluate(modball, expression, *SOURCES, pattern="localhost")["localhost"]
    assert seen == ansible_evaluates(modball, expression)
    assert evaluate(modball, "inventory_hostname_short", "-i", "a.example,192.0.2.1,") == {
        "a.example": "a", "192.0.2.1": "192.0.2.1"}


def test_patterns_select_what_ansible_selects_in_its_order(modball):
    write(modball.cwd, SITE)
    expression = "[%s]" % ", ".join(f"query('inventory_hostnames', patterns[{i}])"
                                    for i in range(len(PATTERNS)))
    expected = dict(zip(PATTERNS, ansible_evaluates(modball, expression, {"patterns": PATTERNS})))
    assert {pattern: hosts(modball, pattern, *SOURCES) for pattern in PATTERNS} == expected


def test_list_hosts_with_a_limit_prints_what_ansible_prints(modball):
    write(modball.cwd, {**SITE, "retry": "vm1\ndb\nweb0*\n"})
    args = ["all:localhost", "--list-hosts", "-l", "@retry,cache,!cache9", *SOURCES]
    expected = ansible(modball, "ansible", *args).stdout
    assert "hosts (7)" in expected
    assert modball("run", *args).stdout == expected


def test_a_limit_that_leaves_a_playbook_nothing_is_an_error(modball):
    (modball.cwd / "site.yml").write_text("- hosts: a")
    done = modball("play", "site.yml", "-i", "a,b", "-l", "typo")
    assert done.status == 1 and "--limit 'typo'" in done.stderr, done
    assert modball("play", "site.yml", "-i", "a,b", "-l", "b").status == 0


def test_a_limit_keeps_its_subscripts_when_the_inventory_changes(modball):
    changes = [{"group_by": "key=seen"}, {"add_host": "name=new"}, {"meta": "refresh_inventory"}]
    write(modball.cwd, {"hosts": "[web]\nweb[1:4]", "site.yml": json.dumps([
        {"hosts": "web", "gather_facts": False, "tasks": [task]}
        for change in changes for task in (change, {"debug": "msg=here"})])})
    done = modball("play", "site.yml", "-i", "hosts", "-l", "web[0:1]:!web[0]", "--json")
    assert [event["host"] for event in done.results
            if event["result"].get("msg") == "here"] == ["web2"] * len(changes), done
    assert {event["host"] for event in done.results} == {"web2"}


def test_the_path_of_a_limit_file_may_hold_spaces(modball):
    write(modball.cwd, {"My Site/failed: 1,2": "b\n"})
    assert hosts(modball, "all", "-i", "a,b", "-l", "@My Site/failed: 1,2") == ["b"]


def test_a_limit_that_leaves_nothing_is_an_error(modball):
    write(modball.cwd, {"empty": "# none failed\n"})
    for limit in ["b", "typo", "@empty"]:
        assert "no host matches both" in refusal(modball, "-i", "a,b", "-l", limit, pattern="a")
    assert "absent" in refusal(modball, "-i", "a,", "-l", "@absent")


def test_a_pattern_that_matches_nothing_is_a_warning_or_an_error(modball):
    outcome = modball("run", "typo", "-i", "a,", "-m", "debug")
    assert outcome.status == 0 and "no host or group matches 'typo'" in outcome.stderr
    assert "'typo'" in refusal(modball, "-i", "a,", pattern="a:typo",
                               env={"ANSIBLE_HOST_PATTERN_MISMATCH": "error"})


@pytest.mark.parametrize("pattern, message", [
    ("all[2]", "all[2] is out of range: all has 2 hosts"),
    ("~(a", "'(a': missing closing parenthesis"),
    ("~*a", "for any text, write .*"),
    ("~((a{999}){999}){999}", "too large"),
])
def test_a_bad_pattern_is_refused(modball, pattern, message):
    assert message in refusal(modball, "-i", "a,b", pattern=pattern)


def test_a_password_is_the_text_that_was_written(modball):
    values = {'"123.450"': "123.450", "56L": "56L", '"12#3"': "12#3", "0x1F": "0x1F", "1,2": "1,2",
              "None": "None", "1_0 # a comment": "1_0"}
    write(modball.cwd, {"hosts": "".join(
        f"line{i} ansible_password={text}\n[g{i}]\ngroup{i}\n[g{i}:vars]\nansible_password={text}\n"
        "[ungrouped]\n" for i, text in enumerate(values))})
    assert evaluate(modball, "ansible_password", "-i", "hosts") == {
        f"{place}{i}": value for i, value in enumerate(values.values())
        for place in ["line", "group"]}


def test_values_are_templates_unless_a_script_marks_them_unsafe(modball):
    write(modball.cwd, {"script": """#!/bin/sh
        echo '{"g": {"hosts": ["a"], "vars": {"v": ["{{ inventory_hostname }}",
              {"__ansible_unsafe": "{{ inventory_hostname }}"}]}}, "_meta": {"hostvars": {}}}'"""})
    assert evaluate(modball, "v", "-i", "script") == {"a": ["a", "{{ inventory_hostname }}"]}


def test_localhost_takes_the_variables_of_all_but_not_its_interpreter(modball):
    write(modball.cwd, {"hosts": "a\n[all:vars]\nx=1\nansible_python_interpreter=/remote/python\n"
                                 "ansible_connection=ssh"})
    assert evaluate(modball, "[x, ansible_connection, ansible_python_interpreter]", "-i", "hosts",
                    "--interpreter", "stub", pattern="localhost") == {
        "localhost": [1, "local", "stub"]}


def test_localhost_runs_the_python_of_the_virtualenv_that_holds_ansible(modball):
    root = modball.cwd / "venv/lib/python3.11/site-packages"
    write(modball.cwd / "venv", {"pyvenv.cfg": "", "bin/python": "#!/bin/sh",
                                 "bin/ansible": f"#!{modball.cwd}/venv/bin/python\n"})
    root.mkdir(parents=True)
    (root / "ansible").symlink_to(tools.ansible_root() / "ansible")
    assert evaluate(modball, "ansible_python_interpreter", "--ansible-root", root,
                    pattern="localhost") == {"localhost": f"{modball.cwd}/venv/bin/python"}


def test_extra_variables_beat_the_inventory(modball):
    write(modball.cwd, {"hosts": "h a=0 b=0 c=0 d=0 e=0", "extra.yml": "d: [1]\nc: file"})
    assert evaluate(modball, "[a, b, c, d, e]", "-i", "hosts", "-e", "a=1 b='x y'", "-e",
                    "@extra.yml", "-e", "{c: 2}") == {"h": ["1", "x y", 2, [1], 0]}
    assert "expected key=value" in refusal(modball, "-e", "extra.yml")
    assert "must hold a mapping, not a list" in refusal(modball, "-e", "[1]")


SAVED = {
    "bom": lambda text: b"\xef\xbb\xbf" + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "comments": lambda text: ("# é\n\n" + text.replace("\n", "\n\n# note\n")).encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "tabs": lambda text: text.replace(" = ", "\t=\t").replace("a x", "a\tx").encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them_read_like_clean_ones(modball, save):
    files = {"ansible.cfg": "[defaults]\ninventory = ini,yaml\nforks = 3\n",
             "ini": "[g]\na x=1\nc\n[g:vars]\ny = é\n",
             "yaml": "g:\n  hosts:\n    b:\n      x: 2\n",
             "group_vars/g.yml": "z: text\n", "limit": "a\nb\n"}
    write(modball.cwd, {name: save(text) for name, text in files.items()})
    (modball.cwd / "ini").chmod(0o755)
    assert evaluate(modball, "[x, y, z, ansible_forks]", "-l", "@limit") == {
        "a": [1, "é", "text", 3], "b": [2, "é", "text", 3]}


def test_no_break_spaces_around_a_key_or_value_are_dropped(modball):
    write(modball.cwd, {"ansible.cfg": "[defaults]\nforks\xa0=\xa03\ninventory=ini\xa0\n",
                        "ini": "\xa0 a\n[all:vars]\xa0\nx\xa0= \xa0b\xa0c \xa0\n"})
    assert evaluate(modball, "[x, ansible_forks]") == {"a": ["b\xa0c", 3]}


def test_a_line_that_may_not_mean_what_it_seems_to_gets_a_warning(modball):
    write(modball.cwd, {"ini": "web1,web2\n\ufeff[db]\na x=secret\xa0y=2\n"})
    done = modball("run", "db", "-i", "ini", "--list-hosts")
    assert (done.status, done.stdout.split()[-1]) == (0, "a")
    assert "ini:1: 'web1,web2' is one host" in done.stderr
    assert "ini:2: ignoring a byte order mark" in done.stderr
    assert "ini:3: a no-break space (U+00A0) does not end the value of x" in done.stderr
    assert "secret" not in done.stderr


VAULT = "$ANSIBLE_VAULT;1.1;AES256\n3031\n"
BAD_SOURCES = [
    ("hosts", "a\n[web\n", "hosts:2: a section's heading must end with ]"),
    ("hosts", "[web:var]", "hosts:1: expected [web], [web:children] or [web:vars]"),
    ("hosts", "[my web]", "hosts:1: the group's name 'my web' must have no spaces"),
    ("hosts", "\na ansible_password=two secret", "hosts:2: word 3 is not key=value"),
    ("hosts", "a x='secret", "hosts:1: no closing quotation mark"),
    ("hosts", "[web]\nansible_password=secret", "hosts:2: expected a host before key=value"),
    ("hosts", "[web]\n[web:vars]\nsecret", "hosts:3: expected key=value under [web:vars]"),
    ("hosts", "[web]\n[wbe:vars]\nx=1", "hosts:2: the group 'wbe' is not defined"),
    ("hosts", "[a:children]\n\nb", "hosts:3: the group 'b' is not defined"),
    ("hosts", "[a:children]\nb\n[b:children]\na", "hosts:4: with 'a' as a child, the group 'b'"),
    ("hosts", "[a:children]\nall", "hosts:2: with 'all' as a child"),
    ("hosts", "[all:vars]\nansible_group_priority=x", "hosts:2: ansible_group_priority must be"),
    ("hosts", "a\xa0ansible_password=secret", "hosts:1: the host's name holds a no-break space"),
    ("hosts", "a \u200bx=1", "hosts:1: a variable's name holds a zero-width space"),
    ("hosts", "a\n[my\xa0web]", "hosts:2: the heading holds a no-break space"),
    ("hosts", "a\ufeff[web]", "hosts:1: the host's name holds a byte order mark"),
    ("hosts", "[a]\n[b:children]\na\xa0# x", "hosts:3: the line holds a no-break space"),
    ("hosts", "a:65536", "hosts:1: a:65536: a port must be from 1 to 65535"),
    ("hosts", "a[1-3]", "hosts:1: a[1-3]: a range must look like"),
    ("hosts", "a[1:3:0]", "a range must look like"),
    ("hosts", "a[01:100]", "must be of one length"),
    ("hosts", "a[1:99999999999]", "at most 1000000 hosts"),
    ("hosts", "a[0:1000][0:1000]", "at most 1000000 hosts"),
    ("hosts", "a" * 256, "longer than 255 bytes"),
    ("hosts", "a\x1b", "holds a control character"),
    ("hosts", b"a\n\0", "hosts:2: a NUL byte"),
    ("hosts", b"#!/bin/sh\ncat hosts.json", "looks like a script; run chmod +x"),
    ("hosts", VAULT, "vault"),
    ("hosts.yml", "all\n  hosts:\n", "hosts.yml:2: "),
    ("hosts.yml", "web:\n  hosts:\n    - a\n", "hosts.yml:2: 'hosts' must be a mapping"),
    ("hosts.yml", "web:\n  hosts:\n    a:\n    b: c\n", "hosts.yml:4: 'b' must be a mapping"),
    ("hosts.yml", "web:\n  hosts:\n    a[z:a]:\n", "hosts.yml:3: a[z:a]: the range runs backwards"),
    ("hosts.yml", "a:\n  children:\n    a:\n", "hosts.yml:3: with 'a' as a child"),
    ("hosts.yml", "- a", "hosts.yml:1: an inventory must be a mapping"),
    ("hosts.json", '{"_meta": {"hostvars": {}}}', "the output of an inventory script"),
    ("script", "#!/bin/sh\nexit 3", "exited with status 3"),
    ("script", "#!/bin/sh\r\necho {}", "check its #! line"),
    ("script", "#!/bin/sh\necho hello", "must be a JSON object, not a string"),
    ("script", "#!/bin/sh\necho '{\"g\": {\"hosts\": \"a\"}}'", "'hosts' must be a list of names"),
]


@pytest.mark.parametrize("name, text, message", BAD_SOURCES, ids=range(len(BAD_SOURCES)))
def test_a_bad_source_is_refused_with_its_place(modball, name, text, message):
    write(modball.cwd, {name: text})
    stderr = refusal(modball, "-i", name)
    assert message in stderr and "secret" not in stderr


@pytest.mark.parametrize("text, message", [
    (VAULT, "vault"), ("a: 1\n b: 2", "z.yml:2: "), ("x=1", "z.yml:1: expected variables")])
def test_a_bad_variable_file_stops_the_run_before_any_host(modball, text, message):
    write(modball.cwd, {"host_vars/z.yml": text})
    assert message in refusal(modball, "-i", "a,z", "-f", "1")
    assert evaluate(modball, "inventory_hostname", "-i", "a,z", pattern="a") == {"a": "a"}


def test_a_loop_of_links_is_refused(modball):
    for folder, source in [("inventory", "inventory"), ("group_vars/all", "a,")]:
        (modball.cwd / folder).mkdir(parents=True)
        (modball.cwd / folder / "again").symlink_to(".")
        assert "does a link loop" in refusal(modball, "-i", source)


def test_a_missing_source_is_an_error_only_on_the_command_line(modball):
    assert "put a comma after it" in refusal(modball, "-i", "web1")
    outcome = modball("run", "localhost", "--list-hosts", env={"ANSIBLE_INVENTORY": "absent"})
    assert outcome.status == 0 and "absent" in outcome.stderr and "localhost" in outcome.stdout


def test_settings_can_ignore_files_and_rename_groups(modball):
    write(modball.cwd, {"dir/a": "[top:children]\n1st-web\n[1st-web]\na", "dir/b-old1": "b",
                        "dir/c.off": "c"})
    env = {"ANSIBLE_INVENTORY_IGNORE": ".off", "ANSIBLE_INVENTORY_IGNORE_REGEX": r"old\d",
           "ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS": "silently"}
    assert evaluate(modball, "group_names", "-i", "dir", env=env) == {"a": ["_st_web", "top"]}


def test_settings_come_from_the_first_file_then_the_environment_then_flags(modball):
    def forks(*args, **env):
        return evaluate(modball, "ansible_forks", "-i", "a,", *args, env=env)["a"]

    write(modball.cwd, {"home/.ansible.cfg": "[defaults]\nforks=1"})
    assert forks() == 1
    write(modball.cwd, {"ansible.cfg": "[defaults]\nforks=2", "x/ansible.cfg": "[defaults]"})
    assert forks() == 2
    assert forks(ANSIBLE_CONFIG="x") == forks(ANSIBLE_CONFIG="x/ansible.cfg") == 100
    assert forks(ANSIBLE_FORKS="3") == 3
    assert forks("-f", "4", ANSIBLE_FORKS="3") == 4
    modball.cwd.chmod(0o777)
    assert forks() == 1
    assert forks(ANSIBLE_CONFIG="ansible.cfg") == 2


def test_duplicate_dict_key(modball):
    write(modball.cwd,
          {"group_vars/all.yml": "base: &base {x: 0}\ny: {<<: *base, x: 1}\nx: 1\nx: 2"})
    for policy, lines in [("", 1), ("warn", 1), ("ignore", 0)]:
        done = modball("run", "all", "-i", "a,", "-m", "debug", "-a", "var=x", "--json",
                       env={"ANSIBLE_DUPLICATE_YAML_DICT_KEY": policy})
        assert done.result["x"] == 2 and len(done.stderr.splitlines()) == lines, done
        assert done.stderr.count("all.yml:4: duplicate dict key 'x'") == lines
    assert "all.yml:4: duplicate dict key 'x'" in refusal(
        modball, "-i", "a,", env={"ANSIBLE_DUPLICATE_YAML_DICT_KEY": "error"})


def test_a_bad_setting_is_refused_by_the_name_it_was_given(modball):
    assert "ANSIBLE_HASH_BEHAVIOUR: 'blend'" in refusal(
        modball, env={"ANSIBLE_HASH_BEHAVIOUR": "blend"})
    assert "--forks: 'many'" in refusal(modball, "-f", "many")
    assert "--connection: the connection 'winrm'" in refusal(modball, "-c", "winrm")


def test_a_large_inventory_is_listed_whole(modball):
    write(modball.cwd, {"hosts": "".join(f"[g{i}]\nh{i}-[0:9] n={i}\n" for i in range(10000))})
    lines = modball("run", "g*:!g0", "-i", "hosts", "--list-hosts").stdout.split()
    assert lines[1:3] == ["(99990):", "h1-0"] and lines[-1] == "h9999-9"
