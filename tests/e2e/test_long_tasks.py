"""--stream, and async jobs."""
import json

from support.modules import Sleeper, shell_module
from support.tools import is_alive, leftovers, wait_until


def test_stderr_streams_before_the_task_ends(modball, runner, tmp_path):
    module = shell_module(tmp_path, "echo first >&2; until [ -e go ]; do sleep 0.05; done\n"
                                    "printf last >&2; echo {}")
    process = modball.start("run", "localhost", "-m", module, "--stream", "--json",
                            "--interpreter", runner)
    assert json.loads(process.stdout.readline()) == \
        {"event": "output", "host": "localhost", "stream": "stderr", "data": "first\n"}
    (tmp_path / "go").touch()
    assert [event.get("data") for event in modball.finish(process).events] == ["last", None]


def test_the_native_command_streams_its_output(modball):
    outcome = modball("run", "localhost", "-a", "printf 'a\\033[2J\\nb\\n'", "--stream",
                      "--interpreter", "stub")
    assert outcome.stdout.startswith("localhost | a\\x1b[2J\nlocalhost | b\nlocalhost | CHANGED")


def test_raw_streams_without_its_markers(modball, tmp_path):
    process = modball.start("run", "localhost", "-m", "raw", "--stream", "--json", "-a",
                            "echo a; until [ -e go ]; do sleep 0.05; done; printf b >&2")
    assert json.loads(process.stdout.readline())["data"] == "a\n"
    (tmp_path / "go").touch()
    last, result = modball.finish(process).events
    assert (last["stream"], last["data"], result["result"]["stdout"]) == ("stderr", "b", "a\n")


def test_what_an_async_module_writes_to_stderr_is_in_its_result(modball, runner, tmp_path):
    def result(last_words, *flags):
        module = shell_module(tmp_path, f"echo grumble >&2; {last_words}")
        return modball("run", "localhost", "-m", module, "--json", "--interpreter", runner,
                       *flags).result

    for last_words in """echo '{"stderr": "its own"}'""", "exit 3":
        said = result(last_words, "-B", "60", "-P", "1")
        assert (said["stderr"], said["stderr_lines"]) == ("grumble\n", ["grumble"])
    assert "stderr" not in result("echo {}")


def test_a_job_that_timed_out_counts_as_finished(modball):
    words = ["run", "localhost", "--interpreter", "stub", "--json"]
    job = modball(*words, "-B", "1", "-P", "0", "-a", "sleep 300").result["ansible_job_id"]
    status = [*words, "-m", "async_status", "-a"]
    wait_until(lambda: modball(*status, f"jid={job}").status == 2, "the job has failed")
    result = modball(*status, f"jid={job}").result
    assert result["finished"] is True and "did not end within its limit" in result["msg"]
    assert "erased" in modball(*status, f"jid={job} mode=cleanup").result


def test_a_polled_job_gives_its_result_and_leaves_nothing(modball, sshd, runner):
    outcome = modball("run", "all", *sshd.flags, "--interpreter", runner, "--json", "-B", "100",
                      "-P", "1", "-m", "shell", "-a", "sleep 0.3; echo late")
    assert (outcome.status, outcome.result["stdout"], outcome.result["finished"]) == \
        (0, "late", True)
    assert leftovers(sshd.temp_root) == []


def test_a_job_outlives_the_connection(modball, sshd, runner, tmp_path):
    def run(*words):
        return modball("run", "all", *sshd.flags, "--interpreter", runner, "--json", *words)

    module = shell_module(tmp_path, f"until [ -e {tmp_path}/go ]; do sleep 0.05; done\n"
                                    "echo '{\"answer\": 42}'")
    started = run("-B", "100", "-P", "0", "-m", module).result
    status = ["-m", "async_status", "-a", f"jid={started['ansible_job_id']}"]
    assert (started["started"], run(*status).result["finished"]) == (True, False)
    (tmp_path / "go").touch()
    wait_until(lambda: run(*status).result.get("answer") == 42, "the job has ended")

    result_file, = sshd.temp_root.iterdir()
    assert (str(result_file), result_file.stat().st_mode & 0o777) == \
        (started["results_file"], 0o600)
    assert run(*status[:-1], status[-1] + " mode=cleanup").result["erased"] == str(result_file)
    assert run(*status).result["msg"] == "could not find job"


def test_a_job_is_stopped_at_its_limit(modball, runner, tmp_path):
    sleeper = Sleeper(tmp_path, tmp_path / "pids")
    outcome = modball("run", "localhost", "--interpreter", runner, "--json", "-B", "2", "-P", "1",
                      "-m", sleeper.name)
    assert (outcome.status, outcome.result["timedout"]) == (2, {"period": 2})
    wait_until(lambda: not any(map(is_alive, sleeper.pids())), "the job's group is dead")
    assert leftovers(modball.home / ".ansible/tmp") == []
