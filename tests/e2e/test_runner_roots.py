"""docs/protocol.md, for both runners: temp roots, the sweep, clean and async jobs."""
import fcntl
import os
import stat
import subprocess
from contextlib import contextmanager

from support.runners import every_runner, with_mounts, without_privilege
from support.tools import is_alive, leftovers, need_root, wait_until

RANDOM = "0123456789abcdef"
JOB = "00112233445566ff"


def dead_pid():
    with subprocess.Popen(["true"]) as process:
        return process.pid


def make_dirs(root, *names):
    for name in names:
        (root / name).mkdir(parents=True)
        (root / name / "file").touch()
    return list(names)


@contextmanager
def locked(path):
    fd = os.open(path, os.O_RDONLY)
    fcntl.flock(fd, fcntl.LOCK_EX)
    yield
    os.close(fd)


@every_runner
def test_roots_are_expanded(start, tmp_path):
    for pattern, path in [("~/a/b", "a/b"), ("$BASE/c", "base/c"), ("relative", "relative"),
                          ("~/\xe9\udcff", "\xe9\udcff")]:
        link = start(env={"BASE": str(tmp_path / "base")})
        ready = link.hello(roots=["$UNSET/x", pattern, str(tmp_path / "unused")]).ready
        assert ready["root"] == ready["exec_root"] == str(tmp_path / path)
    assert {stat.S_IMODE((tmp_path / name).stat().st_mode) for name in ("a", "a/b")} == {0o700}
    assert not (tmp_path / "unused").exists()
    ready = start().hello(roots=["~nobody-at-all/x", f"~daemon/../..{tmp_path}/e"]).ready
    assert os.path.realpath(ready["root"]) == str(tmp_path / "e") and len(ready["refused"]) == 1
    assert not list(tmp_path.glob("~*"))


def test_roots_that_are_refused(start, root, tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "closed").mkdir(mode=0o500)
    bad = [str(tmp_path / "file/x"), str(tmp_path / "closed")]
    reasons = [f"{bad[0]}: Not a directory", f"{bad[1]}: Permission denied"]
    ready = start(prefix=without_privilege()).hello(roots=[*bad, str(root)]).ready
    assert (ready["root"], ready["refused"]) == (str(root), reasons)
    ready = start(prefix=without_privilege()).hello(roots=bad).ready
    assert not {"root", "exec_root"} & set(ready) and ready["refused"] == reasons


def test_exec_root_passes_over_noexec(start, root, tmp_path):
    link = start(prefix=with_mounts(("noexec", root)))
    ready = link.hello(roots=[str(root), str(tmp_path / "other")]).ready
    assert ready["exec_root"] == str(tmp_path / "other")
    assert ready["root"] == (ready["exec_root"] if ready["runner"] == "stub" else str(root))
    assert [line.split(": ")[0] for line in ready["refused"] if "noexec" in line] == [str(root)]


@every_runner
def test_the_sweep(start, root, tmp_path):
    host = start().hello().ready["tag"].split("-")[0]
    dead = f"{host}-{dead_pid()}"
    make_dirs(root, f"modball-task-{dead}-{RANDOM}")
    stay = make_dirs(root, f"modball-task-{dead}-{'f' * 16}", f"modball-kept-{dead}-{RANDOM}",
                     f"modball-task-{host}-{os.getpid()}-{RANDOM}", "modball-cache",
                     f"modball-task-{int(host, 16) ^ 1:08x}-{dead_pid()}-{RANDOM}",
                     f"modball-task-{dead}-{RANDOM}.bak", f"modball-task-{dead}-short", "other")
    make_dirs(tmp_path, "outside")
    stay += [f"modball-task-{dead}-{'e' * 16}", f"modball-stub-{'a' * 16}", f"modball-job-{JOB}"]
    (root / stay[-3]).symlink_to(tmp_path / "outside")
    (root / stay[-2]).touch()
    for old in stay[-1], f"modball-stub-{RANDOM}":
        (root / old).touch()
        os.utime(root / old, (1e9, 1e9))
    reused = make_dirs(root, *(f"modball-task-{host}-{os.getpid()}-{digit * 16}" for digit in "12"))
    for old in reused:
        os.utime(root / old, (1e9, 1e9))
    stay.append(reused[0])
    with locked(root / stay[0]), locked(root / reused[0]):
        start().hello()
    assert sorted(os.listdir(root)) == sorted(stay)
    assert (tmp_path / "outside/file").exists()


def test_a_root_that_leftovers_have_filled_is_swept_and_used(start, root):
    host = start().hello().ready["tag"].split("-")[0]
    stale = root / f"modball-task-{host}-{dead_pid()}-{RANDOM}"
    fill = f'mkdir {stale} && while mkdir {stale}/$((n += 1)); do :; done 2>/dev/null; exec "$@"'
    link = start(prefix=[*with_mounts(("nr_inodes=6", root)), "sh", "-c", fill, "sh"])
    assert link.hello(roots=[str(root)]).ready.get("root") == str(root)


def test_what_a_task_left_mounted_is_not_emptied(start, root, tmp_path):
    make_dirs(tmp_path, "data")
    link = start(prefix=with_mounts()).hello()
    reply = link.run(f"mkdir $DIR/mnt && mount --bind {tmp_path}/data $DIR/mnt")
    assert (reply.done["rc"], reply.done["error"]["step"]) == (0, "remove")
    assert (tmp_path / "data/file").exists() and os.listdir(link.dir) == ["mnt"]


def test_what_others_own_is_left_alone(start, root):
    need_root()
    host = start().hello().ready["tag"].split("-")[0]
    names = make_dirs(root, "modball-cache", *(f"modball-{form}-{host}-{dead_pid()}-{RANDOM}"
                                               for form in ("kept", "task")))
    for name in names:
        os.chown(root / name, 61000, 61000)
    assert not start().hello().ask("clean").done.get("removed")
    assert sorted(os.listdir(root)) == names


def test_the_next_runner_sweeps_after_a_killed_one(start, root):
    link = start().hello()
    link.start("echo $$; exec sleep 600")
    link.first_words()
    start().hello()
    assert os.listdir(root) == [link.dir.name]
    link.process.kill()
    link.wait()
    start().hello()
    assert leftovers(root) == []


@every_runner
def test_clean(start, root, tmp_path):
    second = tmp_path / "second"
    busy = start().hello()
    busy.start("echo started; sleep 600", keep=True)
    busy.first_words()
    link = start().hello(roots=[str(root), str(second), str(tmp_path / "absent")])
    link.run("true", keep=True)
    kept = f"modball-kept-00000000-1-{RANDOM}"
    make_dirs(second, kept, "modball-cache")
    (root / f"modball-job-{JOB}").touch()
    stay = make_dirs(root, "modball-kept-by-hand", kept + ".bak", "other") + [busy.dir.name, kept]
    (root / kept).symlink_to(root / "other")
    removed = link.ask("clean").done["removed"]
    assert sorted(removed) == sorted(map(str, [link.dir, root / f"modball-job-{JOB}",
                                               second / kept, second / "modball-cache"]))
    assert sorted(os.listdir(root)) == sorted(stay) and os.listdir(second) == []
    assert (root / "other/file").exists() and not (tmp_path / "absent").exists()


def finished(link):
    def look():
        reply = link.ask("job", job=JOB)
        return reply.done.get("state") != "running" and reply

    return wait_until(look, "the job has finished")


@every_runner
def test_a_job_outlives_its_link(start, root, tmp_path):
    os.mkfifo(tmp_path / "gate")
    first = start().hello()
    reply = first.run(f"read word <{tmp_path}/gate; echo $word; ls $DIR/payload >&2; exit 4",
                      job=JOB)
    assert reply.done["state"] == "started"
    first.close_end("output")
    first.wait()
    assert not first.fill(), "the supervisor holds the link open"

    link = start().hello()
    assert link.ask("job", job=JOB, remove=True).done["state"] == "running"
    assert not link.ask("clean").done.get("removed")
    (tmp_path / "gate").write_text("through\n")
    reply = finished(link)
    assert (reply.stdout, reply.done["rc"]) == (b"through\n", 4)
    assert reply.stderr.decode() == f"{first.dir}/payload\n"
    assert leftovers(root) == [f"modball-job-{JOB}"]
    assert stat.S_IMODE((root / f"modball-job-{JOB}").stat().st_mode) == 0o600
    assert link.ask("job", job=JOB, remove=True) == reply
    assert link.ask("job", job=JOB).done["state"] == "missing"
    assert leftovers(root) == []


def test_a_job_is_held_to_its_timeout(link, root):
    link.run("sleep 600 & echo $!; wait", job=JOB, timeout=1)
    reply = finished(link)
    assert reply.done["cut"] == "timeout"
    wait_until(lambda: not any(map(is_alive, reply.stdout.decode().split())), "the job is dead")
    assert leftovers(root) == [f"modball-job-{JOB}"]


def test_a_job_without_done_is_lost(link, root):
    for contents in b"", b"O\0\0\0\2hi", b"O\0\0\0\2hiZ\0\0\0\11{", b"O\xff\xff\xff\xff":
        (root / f"modball-job-{JOB}").write_bytes(contents)
        reply = link.ask("job", job=JOB, remove=True)
        assert (reply.done["state"], reply.stdout) == ("lost", b"")
        assert leftovers(root) == []


def test_a_job_id_is_checked(link, root):
    assert link.ask("job", job="../../etc/passwd").done["error"]["step"] == "job"
    (root / f"modball-job-{JOB}").write_text("an earlier job's")
    assert link.run("true", job=JOB).done["error"]["reason"] == "File exists"
    assert leftovers(root) == [f"modball-job-{JOB}"]
    assert (root / f"modball-job-{JOB}").read_text() == "an earlier job's"
