"""What copy and template cost in requests, and that the savings change nothing else."""
import hashlib
import json
import os
import re
import shutil

import pytest

from support.link import frame
from support.modules import shell_module
from support.projects import ansible
from support.runners import every_runner, with_mounts
from support.tools import SYSTEM_PYTHON, ansible_root, leftovers, need


def snapshot(root):
    return {str(path.relative_to(root)): (status.st_mode, status.st_uid, status.st_gid,
                                          path.is_file() and path.read_bytes())
            for path in root.rglob("*") for status in [path.lstat()]}


def fill(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(os.fsencode(name))


def outcome_of(result):
    return {key: value for key, value in result.items() if key != "invocation"}


def write_play(folder, tasks):
    (folder / "play.yml").write_text(
        json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    return "play.yml"


@pytest.fixture
def play(modball, runner, tmp_path):
    """Runs tasks, and gives their results and the kind of each request that the runner got."""
    def run(*tasks, flags=()):
        outcome = modball("play", write_play(tmp_path, tasks), "--interpreter", runner, "--json",
                          "-vvv", *flags)
        assert outcome.status == 0, outcome
        return ([event["result"] for event in outcome.results],
                re.findall(r"(?m)^.*?\b(COMPARE|EXEC|ADD) [/\d](?!.* ms\))", outcome.stderr))
    yield run
    assert leftovers(modball.home / ".ansible/tmp") == []


@pytest.mark.modules
def test_an_unchanged_file_takes_one_request(play, tmp_path):
    fill(tmp_path, ["a", "t.j2"])
    tasks = [{"copy": {"src": "a", "dest": f"{tmp_path}/1", "mode": "u=rw,go="}},
             {"copy": {"content": "", "dest": f"{tmp_path}/2", "owner": str(os.getuid())}},
             {"template": {"src": "t.j2", "dest": f"{tmp_path}/3"}}]
    assert play(*tasks)[1] == ["COMPARE", "EXEC"] * 3
    # The runner lacks a task's own variables, so this last one goes the long way.
    results, requests = play(*tasks, {"copy": {**tasks[0]["copy"], "dest": "$HERE/1"},
                                      "environment": {"HERE": str(tmp_path)}})
    assert requests == ["COMPARE"] * 3 + ["EXEC"] * 2
    assert not any(result["changed"] for result in results)
    assert results[0] == results[3]


@pytest.mark.modules
def test_so_does_any_way_to_name_it(play, modball, tmp_path):
    fill(tmp_path, ["a", "t.j2", "tree/b", "tree/c"])
    fill(modball.home, ["folder/keep", "target"])
    (modball.home / "link").symlink_to("target")
    (modball.home / "way").symlink_to("folder")
    tasks = [{"copy": {"src": "a", "dest": "~/1"}}, {"copy": {"src": "a", "dest": "${HOME}/2"}},
             {"copy": {"src": "a", "dest": "relative"}}, {"copy": {"src": "a", "dest": "~/folder"}},
             {"copy": {"src": "a", "dest": "~/link", "follow": True}},
             {"template": {"src": "t.j2", "dest": "$HOME/way", "follow": True}},
             {"copy": {"src": "tree/", "dest": "~/tree"}}]
    assert play(*tasks)[1] == ["COMPARE", "EXEC"] * 7 + ["ADD"]
    results, requests = play(*tasks)
    assert requests == ["COMPARE"] * 7
    assert [result["dest"] for result in results[:6]] == [
        *(f"{modball.home}/{name}" for name in "12"), "relative",
        *(f"{modball.home}/{name}" for name in ("folder/a", "target", "way/t.j2"))]
    assert (modball.home / "target").read_text() == (tmp_path / "relative").read_text() == "a"

    # With a module of the user's own, `stat` is asked about every file.
    (tmp_path / "library").mkdir()
    shutil.copy(ansible_root() / "ansible/modules/stat.py", tmp_path / "library")
    by_stat, requests = play(*tasks, flags=["--interpreter", SYSTEM_PYTHON])
    assert "COMPARE" not in requests
    assert list(map(outcome_of, results)) == list(map(outcome_of, by_stat))


@pytest.mark.modules
def test_a_path_that_the_runner_could_mistake_is_left_to_the_module(play, modball, tmp_path):
    fill(tmp_path, ["a", "other/keep", "$UNSET/keep"])
    fill(modball.home, ["a"])
    (modball.home / "link").symlink_to("a")
    results, _ = play(
        {"copy": {"src": "a", "dest": "~/a"}, "environment": {"HOME": f"{tmp_path}/other"}},
        {"copy": {"src": "a", "dest": "$UNSET/a"}}, {"copy": {"src": "a", "dest": "~/link"}})
    assert [result["changed"] for result in results] == [True] * 3
    assert (tmp_path / "other/a").exists() and (tmp_path / "$UNSET/a").exists()
    assert not (modball.home / "link").is_symlink()


@pytest.mark.modules
def test_a_large_file_has_both_its_checksums(play, tmp_path):
    data = os.urandom(3 << 20)
    (tmp_path / "large").write_bytes(data)
    result, = play({"copy": {"src": "large", "dest": f"{tmp_path}/out"}})[0]
    assert (result["checksum"], result["md5sum"], (tmp_path / "out").read_bytes() == data) == (
        hashlib.sha1(data).hexdigest(), hashlib.md5(data).hexdigest(), True)


@pytest.mark.modules
def test_a_tree_takes_few_requests_and_ends_as_under_ansible(play, modball, tmp_path):
    fill(tmp_path / "tree", ["a", "b \xe9", "c", "sub/d", "sub/e"])
    (tmp_path / "tree/a").chmod(0o4750)
    task = {"src": "tree/", "mode": "preserve", "directory_mode": "2750"}
    theirs = write_play(tmp_path, [{"copy": {**task, "dest": f"{tmp_path}/theirs"}}])
    ansible(modball, "ansible-playbook", theirs, env={"ANSIBLE_PIPELINING": "1"})
    results, requests = play(*[{"copy": {**task, "dest": f"{tmp_path}/ours"}}] * 2)
    assert [result["changed"] for result in results] == [True, False]
    assert requests == ["COMPARE", "EXEC", "EXEC", "ADD", "EXEC", "ADD", "COMPARE", "EXEC"]
    assert snapshot(tmp_path / "ours") == snapshot(tmp_path / "theirs")


@pytest.mark.modules
def test_each_kind_of_drift_in_a_large_tree_is_mended(play, tmp_path):
    out = tmp_path / "out"
    fill(tmp_path / "tree", [f"{number:04}" for number in range(1100)])
    task = {"copy": {"src": "tree/", "dest": str(out), "mode": "0640"}}
    assert play(task, task)[1] == ["COMPARE", "EXEC", "ADD"] * 2 + ["COMPARE"] * 2
    right = snapshot(out)
    assert {name: facts[3] for name, facts in right.items()} == {
        name: name.encode() for name in os.listdir(tmp_path / "tree")}
    (out / "0001").write_text("same")
    (out / "0002").write_text("longer")
    for name in ("0003", "0004"):
        (out / name).chmod(0o600)
    for name in ("0005", "0006", "0007", "1099"):
        (out / name).unlink()
    (out / "0006").symlink_to("0000")
    os.link(out / "0008", out / "0007")
    drifted = snapshot(out)
    checked, = play(task, flags=["-C", "-D"])[0]
    assert [(diff["before"], diff["after"]) for diff in checked["diff"]] == [
        ("same", "0001"), ("longer", "0002"), ("", "0005"), ("", "0006"), ("0008", "0007"),
        ("", "1099")]
    assert snapshot(out) == drifted
    assert [result["changed"] for result in play(task, task)[0]] == [True, False]
    assert snapshot(out) == right


@pytest.mark.modules
def test_options_that_need_a_module_for_each_file(play, tmp_path):
    fill(tmp_path / "tree", "abc")
    fill(tmp_path / "spared", "b")
    (tmp_path / "spared/b").write_text("mine")
    play({"copy": {"src": "tree/", "dest": f"{tmp_path}/out",
                   "validate": f"sh -c 'cat $0 >>{tmp_path}/seen' %s"}},
         {"copy": {"src": "tree/", "dest": f"{tmp_path}/spared", "force": False}})
    assert (tmp_path / "seen").read_text() == "abc"
    assert [(tmp_path / "spared" / name).read_text() for name in "abc"] == ["a", "mine", "c"]


def test_a_file_that_is_left_alone_has_dest_as_it_was_given(play, tmp_path):
    fill(tmp_path, ["a", "out/a"])
    dests = [f"{tmp_path}/out", f"{tmp_path}/out/", f"{tmp_path}/out/a"]
    results, _ = play(*[{"copy": {"src": "a", "dest": dest, "force": False}} for dest in dests])
    assert [result["dest"] for result in results] == dests


def test_a_users_own_module_is_not_passed_over(modball, tmp_path):
    shell_module(tmp_path, f"echo >>{tmp_path}/ran; echo '{{\"stat\": {{}}}}'", "stat")
    fill(tmp_path / "tree", "abc")
    assert modball("run", "localhost", "--interpreter", "stub", "-m", "copy", "-a",
                   f"src=tree dest={tmp_path}/out").status == 0
    assert (tmp_path / "ran").read_text() == "\n" * 3


def test_only_a_payload_that_ran_is_kept(modball, tmp_path):
    for name in ("copy", "file"):
        event = modball("run", "localhost", "--interpreter", "stub", "--json", "-m", "copy", "-a",
                        f"content=a dest={tmp_path}/out", "--keep-remote-files").event
        assert event["kept"].endswith(f"/{name}.modball") and os.path.isfile(event["kept"])
    assert len(list(modball.home.rglob("*.modball"))) == 2


def listed(path, data):
    return {"path": str(path), "size": len(data), "sha1": hashlib.sha1(data).hexdigest()}


@every_runner
def test_a_runner_compares_before_it_runs(link, root, tmp_path):
    large = bytes(range(256)) * 20000
    (tmp_path / "f").write_bytes(large)
    (tmp_path / "link").symlink_to("f")
    os.mkfifo(tmp_path / "fifo")
    listing = [listed(tmp_path / "f", large), listed(tmp_path / "f", large[::-1]),
               *(listed(tmp_path / name, large) for name in ("no", ".", "link", "fifo", "f/x"))]
    reply = link.run("echo ran", compare=listing)
    assert [found["state"] for found in reply.done["found"]] == [
        "same", "differs", "absent", "directory", "link", "other", "other"]
    assert (reply.stdout, reply.done["found"][0]["size"]) == (b"ran\n", len(large))
    reply = link.run("echo ran", compare=listing[1:], keep=True)
    assert (reply.stdout, "rc" in reply.done, leftovers(root)) == (b"", False, [])


def test_a_comparison_can_be_cancelled(link, root, tmp_path):
    with (tmp_path / "vast").open("wb") as vast:
        vast.truncate(1 << 40)
    link.start("echo ran", compare=[{"path": vast.name, "size": 1 << 40, "sha1": "0" * 40}])
    link.send("K")
    assert (link.reply().done["cut"], leftovers(root)) == ("cancel", [])


def add(link, model, files, last="G", uid=os.getuid(), gid=os.getgid()):
    link.write(frame("T", {"op": "add", "path": str(model), "uid": uid, "gid": gid, "mode": 0o2750})
               + b"".join(frame("F", {"name": name}) + frame("D", data) for name, data in files)
               + frame(last))
    return link.reply().done


def test_a_runner_adds_only_whole_new_files(link, tmp_path):
    out = tmp_path / "out"
    fill(out, ["model"])
    assert add(link, out / "model", [("a", b"1"), ("model", b"2"), ("b", b"3")]) == {"added": 1}
    assert add(link, out / "model", [("../c", b"")]) == {"added": 0}
    assert add(link, out / "model", [("d", b"half")], last="K") == {"cut": "cancel"}
    assert {path.name: path.read_text() for path in out.iterdir()} == {"a": "1", "model": "model"}
    assert (out / "a").stat().st_mode & 0o7777 == 0o2750 and not (tmp_path / "c").exists()
    try:
        os.setxattr(out / "model", "user.label", b"x")
    except OSError:
        need(False, "extended attributes")
    assert add(link, out / "model", [("e", b"")]) == {"added": 0}


def test_a_full_disk_gets_no_part_of_a_file(start, tmp_path):
    small = tmp_path / "small"
    link = start(prefix=with_mounts(("size=64k", small))).hello()
    link.run(f"touch {small}/model")
    assert add(link, small / "model", [("a", b"1"), ("b", bytes(1 << 17))], uid=0, gid=0) == {
        "added": 1}
    assert link.run(f"ls -A {small}").stdout == b"a\nmodel\n"
