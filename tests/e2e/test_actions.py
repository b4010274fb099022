"""The controller's halves of copy, template, fetch, script, raw and their kin."""
import hashlib
import http.server
import os
import random
import subprocess
import tarfile
import threading

import pytest

from support.modules import as_args, shell_module
from support.projects import ansible
from support.tools import SYSTEM_PYTHON, leftovers, need_real_memory_use

ECHO = """printf '{"echo": '; tr -d '\\n' <"$1"; echo '}'"""


@pytest.fixture
def run_with(modball):
    def run(interpreter, module, args, *flags):
        return modball("run", "localhost", "--interpreter", interpreter, "--json", "-m", module,
                       "-a", args, *flags)
    yield run
    assert leftovers(modball.home / ".ansible/tmp") == []


@pytest.fixture
def run(run_with, runner):
    return lambda *words: run_with(runner, *words)


@pytest.fixture
def native(run_with):
    return lambda *words: run_with("stub", *words)


def snapshot(root):
    return {str(path.relative_to(root)): (
        path.lstat().st_mode,
        os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes())
        for path in root.rglob("*")}


@pytest.mark.modules
def test_copy_changes_only_what_differs(run, tmp_path):
    dest = tmp_path / "out"
    assert run("copy", f"content=one dest={dest} mode=0600").event["status"] == "changed"
    assert run("copy", f"content=one dest={dest} mode=0600").event["status"] == "ok"
    assert run("copy", f"content=one dest={dest} mode=0640").event["status"] == "changed"
    checked = run("copy", f"content=two dest={dest}", "-C", "-D").result
    assert (checked["diff"][0]["before"], checked["diff"][0]["after"]) == ("one", "two")
    assert (dest.read_text(), dest.stat().st_mode & 0o777) == ("one", 0o640)


def test_copy_finds_its_source_and_honours_its_options(native, tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files/a.conf").write_text("new")
    (tmp_path / "files/a.conf").chmod(0o751)
    dest = tmp_path / "etc/a.conf"
    dest.parent.mkdir()
    dest.write_text("old")
    assert native("copy", f"src=a.conf dest={dest} force=no").event["status"] == "ok"
    assert native("copy", f"src=a.conf dest={dest} validate='false %s'").status == 2
    assert dest.read_text() == "old"
    result = native("copy", f"src=a.conf dest={dest.parent} mode=preserve backup=yes").result
    assert (dest.read_text(), dest.stat().st_mode & 0o777) == ("new", 0o751)
    assert open(result["backup_file"]).read() == "old"


@pytest.mark.modules
def test_an_unchanged_copy_names_the_file_that_it_followed_to(run, tmp_path):
    (tmp_path / "real").write_text("one")
    (tmp_path / "link").symlink_to("real")
    result = run("copy", f"src=real dest={tmp_path}/link follow=yes").result
    assert (result["changed"], result["dest"]) == (False, f"{tmp_path}/real")
    result = run("copy", f"src=real dest={tmp_path}/link force=no").result
    assert (result["src"], result["dest"]) == (f"{tmp_path}/real", f"{tmp_path}/link")


def test_fetch_and_raw_warn_of_options_that_ansible_ignores(native, tmp_path):
    (tmp_path / "f").write_text("one")
    fetched = native("fetch", f"src={tmp_path}/f dest=got flat=yes mode=0700")
    assert (tmp_path / "got").stat().st_mode & 0o100 == 0
    assert "fetch has no option 'mode', so it is ignored" in fetched.stderr, fetched
    ran = native("raw", "echo hi creates=/")
    assert ran.result["stdout"] == "hi\n" and "no option 'creates'" in ran.stderr, ran


def test_copy_refuses_what_it_cannot_do(native, tmp_path):
    (tmp_path / "secret").write_text("$ANSIBLE_VAULT;1.1;AES256\n00\n")
    for args, complaint in ((as_args(content="a", dest=f"{tmp_path}/o\0ther"), "NUL"),
                            (f"src=secret dest={tmp_path}/o", "vault"),
                            (f"src=nope dest={tmp_path}/o", "Could not find"),
                            (f"content=a dest={tmp_path}", "dir as dest"),
                            ("content=a src=b dest=o", "mutually exclusive")):
        assert complaint in native("copy", args).result["msg"]
    assert not (tmp_path / "o").exists()


@pytest.mark.parametrize("options", ["src=tree local_follow=no directory_mode=0710",
                                     "src=tree/ mode=0640"])
def test_a_tree_is_copied_as_ansible_copies_it(native, modball, tmp_path, options):
    for name in ("tree/sub dir", "tree/empty", "tree/links"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "tree/sub dir/b").write_bytes(b"\0\xff")
    (tmp_path / "tree/links/b").symlink_to("../sub dir/b")
    ansible(modball, "ansible", "localhost", "-m", "copy", "-a",
            f"{options} dest={tmp_path}/theirs")
    statuses = [native("copy", f"{options} dest={tmp_path}/ours").event["status"] for _ in range(2)]
    assert statuses == ["changed", "ok"]
    assert snapshot(tmp_path / "ours") == snapshot(tmp_path / "theirs")


def test_a_final_dot_means_the_contents(native, tmp_path):
    (tmp_path / "tree").mkdir()
    (tmp_path / "tree/only").touch()
    result = native("copy", f"src=tree/. dest={tmp_path}/out").result
    assert (leftovers(tmp_path / "out"), result["dest"]) == (["only"], f"{tmp_path}/out/only")


def test_the_steps_of_a_task_share_its_time_limit(native, tmp_path):
    shell_module(tmp_path, """sleep 0.6; echo '{"stat": {"exists": true}}'""", "stat")
    (tmp_path / "tree").mkdir()
    for number in range(5):
        (tmp_path / f"tree/{number}").touch()
    outcome = native("copy", "src=tree dest=out force=no", "--task-timeout", "1")
    assert outcome.result["timedout"] == {"period": 1}


def test_a_large_file_is_streamed_both_ways(modball, sshd, runner, tmp_path):
    block = random.Random(1).randbytes(1 << 20)
    with (tmp_path / "big").open("wb") as big:
        big.writelines([block] * 48)
    measure = [SYSTEM_PYTHON, "-Sc",
               "import os, sys; pid = os.posix_spawn(sys.argv[1], sys.argv[1:], "
               "os.environ); print(os.wait4(pid, 0)[2].ru_maxrss, file=sys.stderr)"]
    peaks_kb = []
    for module, args in (("copy", f"src=big dest={tmp_path}/there"),
                         ("fetch", f"src={tmp_path}/there dest=back flat=yes")):
        outcome = modball("run", "all", *sshd.flags, "--interpreter", runner, "--json",
                          "-m", module, "-a", args, prefix=measure)
        assert outcome.result["checksum"] == hashlib.sha1(block * 48).hexdigest(), outcome
        peaks_kb.append(int(outcome.stderr))
    assert (tmp_path / "back").read_bytes() == block * 48
    need_real_memory_use()
    assert max(peaks_kb) < 32 * 1024


def test_template_renders_once_and_shows_a_diff(modball, tmp_path):
    (tmp_path / "t.j2").write_text("".join(f"{n}\n" for n in range(20)).replace("9\n", "{{ x }}\n"))
    words = ["run", "localhost", "--interpreter", "stub", "-m", "template", "-a",
             f"src=t.j2 dest={tmp_path}/out remote_src=no", "-D"]
    assert "CHANGED" in modball(*words, "-e", "x=a").stdout
    assert "SUCCESS" in modball(*words, "-e", "x=a").stdout
    before = (tmp_path / "out").read_bytes()
    shown = modball(*words, "-e", "x=b").stdout
    expected = subprocess.run(["diff", "-u", "-", tmp_path / "out"], input=before,
                              capture_output=True).stdout.decode().split("\n", 2)[2]
    assert expected.count("@@ -") == 2 and expected in shown


@pytest.mark.parametrize("before, after", [("", "a\n"), ("a\n", ""), ("a\nb", "z\na\nc\nd\n")])
def test_a_diff_at_the_edges_of_a_file(modball, tmp_path, before, after):
    (tmp_path / "old").write_text(before)
    (tmp_path / "new").write_text(after)
    expected = subprocess.run(["diff", "-u", "old", "new"], cwd=tmp_path, capture_output=True,
                              text=True).stdout.split("\n", 2)[2]
    assert expected + "\n" in modball("run", "localhost", "--interpreter", "stub", "-C", "-D", "-m",
                                      "copy", "-a", f"src=new dest={tmp_path}/old").stdout


@pytest.mark.modules
def test_fetch(run, tmp_path):
    (tmp_path / "f").write_bytes(b"\0data")
    args = f"src={tmp_path}/f dest=got"
    assert [run("fetch", args).event["status"] for _ in range(2)] == ["changed", "ok"]
    assert (tmp_path / f"got/localhost{tmp_path}/f").read_bytes() == b"\0data"


def test_fetch_changes_only_the_contents_of_its_dest(native, tmp_path):
    (tmp_path / "f").write_text("new")
    (tmp_path / "private").touch(0o600)
    (tmp_path / "link").symlink_to("private")
    assert native("fetch", f"src={tmp_path}/f dest=link flat=yes").status == 0
    assert (tmp_path / "link").is_symlink() and (tmp_path / "private").read_text() == "new"
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600
    os.mkfifo(tmp_path / "pipe")
    assert "not a regular" in native("fetch", f"src={tmp_path}/f dest=pipe flat=yes").result["msg"]


def test_no_log_hides_what_is_fetched_and_keeps_no_upload(modball, tmp_path):
    (tmp_path / "hunter2").touch()
    words = ["run", "localhost", "--interpreter", "stub", "--no-log", "-vvv", "-m"]
    fetched = modball(*words, "fetch", "-a", f"src={tmp_path}/hunter2 dest=got")
    assert fetched.status == 0 and "hunter2" not in fetched.stdout + fetched.stderr
    copied = modball(*words, "copy", "-a", "content=hunter2 dest=/no/such/f", "--keep-remote-files")
    assert copied.status == 2 and "not keeping" in copied.stderr
    assert not list(modball.home.rglob("source"))


def test_fetch_of_what_is_not_there_or_would_escape(native, tmp_path):
    assert native("fetch", "src=/no/such dest=got").event["status"] == "failed"
    assert native("fetch", "src=/no/such dest=got fail_on_missing=no").event["status"] == "ok"
    assert "outside" in native("fetch", "src=/../../etc/passwd dest=got").result["msg"]
    assert not (tmp_path / "got").exists()


@pytest.mark.modules
def test_script(run, tmp_path):
    (tmp_path / "my script").write_text('#!/bin/sh -e\necho "$1|$2|$PWD"; touch made\n')
    (tmp_path / "work").mkdir()
    args = f"'my script' 'a b' $HOME chdir={tmp_path}/work creates={tmp_path}/work/made"
    assert run("script", args).result["stdout"] == f"a b|{tmp_path}/home|{tmp_path}/work\n"
    assert run("script", args).event["status"] == "skipped"


@pytest.mark.parametrize("guards, flags, status", [
    ("creates=made chdir=work", [], "changed"), ("creates=work/m*", [], "changed"),
    ("creates=no removes=no", [], "skipped"), ("removes=work", ["-C"], "changed"),
    ("", ["-C"], "skipped"),
])
def test_a_scripts_guards_are_plain_paths(native, tmp_path, guards, flags, status):
    (tmp_path / "s").write_text(f"touch {tmp_path}/ran\n")
    (tmp_path / "work").mkdir()
    (tmp_path / "work/made").touch()
    assert native("script", f"s {guards}", *flags).event["status"] == status
    assert (tmp_path / "ran").exists() == (status == "changed" and not flags)


def test_the_environment_of_raw_is_the_commands_alone(modball, tmp_path):
    (tmp_path / "play.yml").write_text("- hosts: localhost\n  gather_facts: false\n  tasks:\n"
                                       "    - {raw: echo $mark, environment: {mark: mine}}\n")
    assert modball("play", "play.yml", "--json").result["stdout"] == "mine\n"


def test_raw_needs_no_runner(modball):
    words = ["run", "localhost", "--interpreter", "/no/python", "--json", "-m", "raw"]
    event = modball(*words, "-a", "printf 'a\\0b'; echo c >&2; exit 5").event
    assert (event["runner"], event["status"]) == ("shell", "failed")
    assert [event["result"][key] for key in ("stdout", "stderr", "rc")] == ["a\0b", "c\n", 5]
    assert modball(*words, "-a", "exit 5", "-C").event["status"] == "skipped"


def test_any_text_survives_shell_quoting(modball):
    rng = random.Random(3)
    text = "".join(rng.choices("a '\"\\$`!#\n\t*~;&|<>()[]é\x01\udcff", k=3000))
    command = "cat <<'END'\n" + text + "\nEND"
    outcome = modball("run", "localhost", "--json", "-m", "raw", "-a", as_args(_raw_params=command))
    assert outcome.result["stdout"] == text + "\n"


@pytest.mark.modules
def test_unarchive(run_with, bare_python, tmp_path):
    (tmp_path / "inside").write_text("hello")
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "inside", "inside")
    (tmp_path / "out").mkdir()
    args = f"src=a.tar.gz dest={tmp_path}/out creates={tmp_path}/out/inside"
    statuses = [run_with(bare_python, "unarchive", args).event["status"] for _ in range(2)]
    assert statuses == ["changed", "skipped"] and (tmp_path / "out/inside").read_text() == "hello"


@pytest.mark.modules
def test_uri_uploads_local_files(run_with, bare_python, tmp_path):
    bodies = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response_only(200)
            self.end_headers()

    (tmp_path / "files").mkdir()
    (tmp_path / "files/note.txt").write_text("abc")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        common = dict(url=f"http://127.0.0.1:{server.server_port}/", method="POST")
        for more in (dict(src="note.txt"),
                     dict(body_format="form-multipart", body={"f": {"filename": "note.txt"}})):
            outcome = run_with(bare_python, "uri", as_args(**common, **more))
            assert outcome.status == 0, outcome
        server.shutdown()
    assert bodies[0] == b"abc" and b'filename="note.txt"' in bodies[1] and b"YWJj" in bodies[1]


@pytest.mark.parametrize("task, args, fact, chosen", [
    ("package", "name=x", "ansible_pkg_mgr", "apk"),
    ("package", "name=x use=zypper", None, "zypper"),
    ("service", "name=x", "ansible_service_mgr", "runit"),
    ("service", "name=x use=OpenRC", None, "openrc"),
    ("yum", "name=x", "ansible_pkg_mgr", "dnf5"),
    ("yum", "name=x use_backend=yum", "ansible_pkg_mgr", "dnf5"),
    ("yum", "name=x use=dnf5", None, "dnf5"),
])
def test_a_fact_chooses_the_module(native, tmp_path, task, args, fact, chosen):
    shell_module(tmp_path, f"""echo '{{"ansible_facts": {{"{fact}": "{chosen}"}}}}'""", "setup")
    shell_module(tmp_path, ECHO, chosen)
    echo = native(task, args).result["echo"]
    assert (echo["_ansible_module_name"], echo["name"]) == (f"ansible.legacy.{chosen}", "x")
    assert not {"use", "use_backend"} & set(echo)


def test_service_fits_its_arguments_to_the_module(native, tmp_path):
    for name in ("systemd", "service"):
        shell_module(tmp_path, ECHO, name)
    outcome = native("service", "name=x sleep=1 use=systemd", "-C")
    echo = outcome.result["echo"]
    assert echo["_ansible_check_mode"] and "sleep" not in echo and "'sleep'" in outcome.stderr
    echo = native("service", "name=x sleep=1 use=no_such_manager").result["echo"]
    assert (echo["_ansible_module_name"], echo["sleep"]) == ("ansible.legacy.service", "1")


def test_package_goes_by_known_facts_and_can_be_a_job(modball, tmp_path):
    shell_module(tmp_path, f"echo >>{tmp_path}/probed; "
                 """echo '{"ansible_facts": {"ansible_pkg_mgr": "one"}}'""", "setup")
    for name in ("one", "two"):
        shell_module(tmp_path, ECHO, name)
    (tmp_path / "play.yml").write_text("""
- hosts: localhost
  tasks:
    - {package: {name: [a, b]}, async: 60, poll: 1}
    - {package: {name: c}, vars: {ansible_package_use: two}}
""")
    job, chosen = (event["result"] for event in modball(
        "play", "play.yml", "--json", "--interpreter", "stub").results[1:])
    assert job["finished"] and job["echo"]["name"] == ["a", "b"]
    assert [result["echo"]["_ansible_module_name"] for result in (job, chosen)] == [
        "ansible.legacy.one", "ansible.legacy.two"]
    assert (tmp_path / "probed").read_text() == "\n"


@pytest.mark.parametrize("task, args, facts, complaint", [
    ("yum", "name=x", '"ansible_facts": {"ansible_pkg_mgr": "apt"}', "'apt', not dnf or yum"),
    ("yum", "name=x use=dnf use_backend=dnf5", "", "mutually exclusive"),
    ("package", "name=x", '"ansible_facts": {"ansible_pkg_mgr": "unknown"}', "name one with use="),
    ("service", "name=x", '"failed": true, "msg": "no facts today"', "no facts today"),
])
def test_a_manager_that_cannot_be_chosen(native, tmp_path, task, args, facts, complaint):
    shell_module(tmp_path, f"echo '{{{facts}}}'", "setup")
    assert complaint in native(task, args, "-C").result["msg"]


def test_a_fact_cannot_name_a_local_file(native, tmp_path):
    shell_module(tmp_path, """echo '{"ansible_facts": {"ansible_pkg_mgr": "./library/setup"}}'""",
                 "setup")
    assert "cannot tell the host's pkg_mgr" in native("package", "name=x").result["msg"]
