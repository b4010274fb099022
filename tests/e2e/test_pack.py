"""modball pack: the file that it makes, its arguments, and what it refuses."""
import json
import os
import random
import stat
import subprocess

import pytest

from support import tools
from support.packing import (ECHO, manifest, members, output_of, own_args, pack, packed_args,
                             refusal, result_of, write_tree)


@pytest.fixture(autouse=True)
def echo_module(tmp_path):
    tools.ansible_root()
    write_tree(tmp_path, {"library/echo": ECHO})


@pytest.mark.modules
def test_a_payload_is_a_private_program_and_a_sound_zip(modball, bare_python):
    payload = pack(modball, "ping", "-a", "data=hello")
    assert stat.S_IMODE(payload.stat().st_mode) == 0o700
    assert result_of(bare_python, payload)["ping"] == "hello"
    assert payload.read_bytes().startswith(b"#!/usr/bin/env python3\nPK")
    assert "No errors" in output_of(tools.need_program("unzip"), "-tq", payload)
    names = list(members(payload))
    assert names[0] == "__main__.py"
    assert names[-3:] == ["ansible/modules/ping.py", "manifest.json", "args"]
    facts = manifest(payload)
    assert (facts["format"], facts["name"], facts["style"]) == (1, "ansible.builtin.ping", "python")
    assert facts["origin"] == str(tools.ansible_root().resolve() / "ansible/modules/ping.py")
    assert facts["ansible_version"].startswith("%d.%d." % tools.ansible_version())


def test_the_same_input_gives_the_same_bytes(modball):
    first = pack(modball, "stat", "-a", "path=/", to="first", env={"TZ": "Asia/Tokyo"})
    second = pack(modball, "stat", "-a", "path=/", to="second", env={"LANG": "C", "PATH": ""})
    assert first.read_bytes() == second.read_bytes()


def test_modules_share_one_core(modball):
    cores = {manifest(pack(modball, name))["core"] for name in ("ping", "setup", "ini_file")}
    assert len(cores) == 1


@pytest.mark.modules
@pytest.mark.parametrize("args", ["echo $((1 + 2)) $PWD chdir=/",
                                  '{"cmd": "echo $((1 + 2)) $PWD", "chdir": "/"}'])
def test_shell_is_command_with_a_shell(modball, bare_python, args):
    assert result_of(bare_python, pack(modball, "shell", "-a", args))["stdout"] == "3 /"


@pytest.mark.modules
def test_check_and_diff_reach_a_collection_module(modball, bare_python, tmp_path):
    payload = pack(modball, "community.general.ini_file", "-CD", "-a",
                   f"path={tmp_path}/a.ini section=s option=o value=1")
    assert "[s]\no = 1\n" in result_of(bare_python, payload)["diff"]["after"]
    assert not (tmp_path / "a.ini").exists()


def test_json_text_in_a_config_map_stays_text(modball, tmp_path):
    text = '{"replicas": 3, "debug": true}'
    args = {"definition": {"kind": "ConfigMap", "data": {"app.json": text, "port": "8080"}}}
    payload = pack(modball, "kubernetes.core.k8s", "-a", json.dumps(args))
    assert modball("explode", payload).status == 0
    exploded = json.loads((tmp_path / "debug_dir/args").read_text())
    assert own_args(exploded["ANSIBLE_MODULE_ARGS"]) == args


def random_value(rng, depth=0):
    kind = rng.randrange(7 if depth < 3 else 5)
    if kind < 3:
        pieces = ["\0", "\n", '"', "'", "\\", "\\u0041", "😀", "\u2028", "\udcff", "{{ x }}", "1.0"]
        return "".join(rng.choices(pieces, k=rng.randrange(5)))
    if kind < 5:
        return rng.choice([None, True, rng.getrandbits(90), -rng.random(), "true", "[1]"])
    items = [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return items if kind == 5 else {f"k{i}é": item for i, item in enumerate(items)}


def test_any_args_survive_packing_exploding_and_running(modball, bare_python, stub, tmp_path):
    rng = random.Random(1)
    args = {f"a{i}": random_value(rng) for i in range(400)}
    (tmp_path / "args.json").write_text(json.dumps(args)[:-1] + ', "exact": 1.100}')
    payload = pack(modball, "echo", "-a", "@args.json")
    assert modball("explode", payload).status == 0
    for runner in [bare_python], stub:
        for form in payload, tmp_path / "debug_dir":
            output = output_of(*runner, form)
            assert own_args(json.loads(output)["args"]) == dict(args, exact=1.1)
            assert "1.100" in output


@pytest.mark.parametrize("text, encoding", [
    ('{"a": "é", "b": [1]}', "utf-8-sig"),
    ('{\r\n\t"a": "é", \r\n\t"b": [1]\r\n}\r\n', "utf-16"),
    ("# note\r\na: é  \r\nb:\r\n  - 1", "utf-8-sig"),
    ('{"ANSIBLE_MODULE_ARGS": {"a": "é", "b": [1]}}', "utf-8"),
])
def test_an_args_file_reads_as_people_save_it(modball, tmp_path, text, encoding):
    (tmp_path / "saved").write_bytes(text.encode(encoding))
    assert packed_args(pack(modball, "echo", "-a", "@saved")) == {"a": "é", "b": [1]}


def test_pairs_mean_what_they_do_to_ansible(modball):
    rng = random.Random(2)
    pieces = ["a", "b=", "chdir=", " ", " ", "\n", "'c d'", '"e=f \\" g"', "\\n", "\\=", "\\x41",
              "{{ h | i('j k') }}", "{% l %}", "é"]
    texts = ["x " + "".join(rng.choices(pieces, k=12)) for _ in range(25)]
    python = tools.ansible_program("python3")
    script = ("import json, sys; from ansible.parsing.splitter import parse_kv; "
              "print(json.dumps([parse_kv(text, True) for text in sys.argv[1:]]))")
    write_tree(modball.cwd, {"library/script": ECHO})
    for text, expected in zip(texts, result_of(python, "-c", script, *texts)):
        assert packed_args(pack(modball, "script", "-a", text)) == expected, text


@pytest.mark.parametrize("name, text, style", [
    ("old.sh", '#!/bin/sh -e\n. "$1"; echo "{\\"args\\": {\\"a\\": \\"$a\\"}}"', "old"),
    ("want.sh", ECHO, "want_json"),
    ("pasted", "#!/bin/sh\ncat <<'E'\n{\"args\": <<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>}\nE\n",
     "jsonargs"),
    ("old-marker.v2.py", "#<<INCLUDE_ANSIBLE_MODULE_COMMON>>\nm = AnsibleModule({'a': {}})\n"
     "m.exit_json(args=m.params)\n", "python"),
])
def test_each_text_style_packs_by_path(modball, bare_python, tmp_path, name, text, style):
    write_tree(tmp_path, {f"some where/{name}": text})
    payload = pack(modball, f"some where/{name}", "-a", "a='b c'")
    assert manifest(payload)["style"] == style
    assert own_args(result_of(bare_python, payload)["args"]) == {"a": "b c"}


def test_a_binary_module_packs(modball, bare_python):
    payload = pack(modball, tools.need_program("cat"), "-a", "a=b")
    assert manifest(payload)["style"] == "binary"
    assert own_args(result_of(bare_python, payload)) == {"a": "b"}


def test_a_cpu_may_go_by_another_of_its_names(modball, tmp_path):
    write_tree(tmp_path, {"stubs/modball-stub-aarch64": b"\x7fELF for Arm"})
    payload = pack(modball, "ping", "--stub", "arm64", env={"MODBALL_STUB_DIR": "stubs"})
    assert payload.read_bytes().startswith(b"\x7fELF for Arm")


@pytest.mark.parametrize("root", [[], ["--ansible-root", "none"]])
def test_with_the_stub_in_front_it_needs_nothing_else(modball, tmp_path, root):
    tools.stub_command(tools.NATIVE_ARCH)
    payload = pack(modball, "ping", "-a", "data=one", "--stub", tools.NATIVE_ARCH, *root)
    assert manifest(payload)["style"] == "native"
    assert "No errors" in output_of(tools.need_program("unzip"), "-tq", payload)
    assert result_of("env", "PATH=", payload)["ping"] == "one"
    output_of("env", "PATH=", payload, "explode")
    args = tmp_path / "debug_dir/args"
    args.write_text(args.read_text().replace('"one"', '"two"'))
    assert result_of("env", "PATH=", payload, "execute")["ping"] == "two"
    assert json.loads(modball("execute", "debug_dir").stdout)["ping"] == "two"


@pytest.mark.parametrize("words, message", [
    (["pnig"], "no module named pnig; did you mean ping?"),
    (["community.general.ini_fil"], "did you mean community.general.ini_file?"),
    (["no.such.thing"], "ansible-galaxy collection install no.such"),
    (["a..b"], "no module named a..b"),
    ([""], "no module named"),
    (["./gone.py"], "cannot open the module ./gone.py: No such file"),
    (["./library"], "./library: not an exploded payload"),
    (["template"], "ansible.builtin.template is only documentation"),
    (["ansible.windows.win_ping"], "is a PowerShell module"),
    (["ping", "-a", '{"a": }'], "not valid JSON: line 1, column 7"),
    (["ping", "-a", '{"a": 1 // why\n}'], "line 1, column 9: JSON has no comments"),
    (["ping", "-a", '/* why */ {"a": 1}'], "line 1, column 1: JSON has no comments"),
    (["ping", "-a", "data='open"], "a ' that is never closed"),
    (["ping", "-a", "data={{ a"], "a {{ with no }}"),
    (["ping", "-a", "data=two words"], "takes key=value arguments"),
    (["ping", "-a", "@gone"], "cannot open gone"),
    (["ping", "-a", "@/dev/null"], "must hold a mapping"),
    (["command", "-a", '{"cmd": "a", "_raw_params": "b"}'], "not as both"),
    (["ping", "--ansible-root", "/"], "has no ansible/release.py"),
    (["ping", "--ansible-root", "none"], "no Ansible was found"),
    (["ping", "--stub", "vax"], "vax"),
    (["getent", "--stub", tools.NATIVE_ARCH], "getent needs Python"),
    (["ping", "--stub", tools.NATIVE_ARCH, "-a", "colour=red"], "the option colour"),
])
def test_bad_input_is_named(modball, words, message):
    assert message in refusal(modball, *words)


@pytest.mark.parametrize("text, message", [
    ("echo {}", "bad:1: a script must start with a line that names its interpreter"),
    ("", "bad:1: a script must start"),
    ("\ufeff#!/bin/sh\n", "a byte order mark hides the #! line"),
    ("\n\nfrom ansible.module_utils.gone import x\n",
     "bad:3: cannot find the import ansible.module_utils.gone;"),
    ("import ansible.module_utils.basic\nimport ansible_collections.a.b.plugins.filter.c\n",
     "bad:2: cannot find the import ansible_collections.a.b.plugins.filter.c;"),
])
def test_a_bad_module_is_refused_at_its_line(modball, tmp_path, text, message):
    write_tree(tmp_path, {"library/bad": text})
    assert message in refusal(modball, "bad")


def test_an_oversized_module_is_refused_unread(modball, tmp_path):
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(3 << 30)
    assert "larger than the limit" in refusal(modball, "./huge")


def test_the_output_harms_nothing(modball, tmp_path):
    assert "-o FILE" in modball("pack", "echo").stderr
    for path, message in (("library/echo", "is the module itself"), ("library", "Is a directory"),
                          ("gone/file", "No such file")):
        done = modball("pack", "echo", "-o", path)
        assert done.status == 1 and message in done.stderr, done
    assert (tmp_path / "library/echo").read_text() == ECHO
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen(["cat", tmp_path / "pipe"], stdout=subprocess.PIPE) as reader:
        pack(modball, "echo", to="pipe")
        assert reader.stdout.read() == pack(modball, "echo").read_bytes()
    assert (tmp_path / "pipe").is_fifo()


def test_a_sample_of_all_modules_matches_ansibles_finder(modball):
    report = output_of("env", f"HOME={modball.home}", tools.ansible_program("python3"), "-B",
                       tools.SOURCE / "tests/corpus/compare.py",
                       tools.BUILD / "tests/corpus/pack_each", "--sample", "30")
    assert report.startswith("30 files") and report.endswith("30 names: 0 differences\n")


def test_a_comment_in_a_file_of_json_arguments_is_named(modball):
    (modball.cwd / "args.json").write_text('{\n  // why\n  "data": "x"\n}\n')
    done = modball("pack", "ping", "-a", "@args.json", "-o", "out")
    assert done.status == 1 and "args.json: line 2, column 3: JSON has no comments" in done.stderr
