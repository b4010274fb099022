"""The command's surface: help and the manual, usage errors, colour and the progress line."""
import contextlib
import fcntl
import json
import os
import re
import select
import shlex
import signal
import struct
import termios

import pytest

from support.interface import COMMANDS, FLAGS, flags_of
from support.tools import SOURCE

MANUAL = (SOURCE / "man/modball.1").read_text()
PING = ("run", "localhost", "-m", "ping", "--interpreter", "stub")


def section(name):
    return MANUAL.split(f"\n.Sh {name}\n")[1].split("\n.Sh ")[0]


def test_version(modball):
    version = re.search(r"AC_INIT\(.*, \[(.*?)\]", (SOURCE / "configure.ac").read_text())[1]
    done = modball("--version")
    assert (done.status, done.stdout, done.stderr) == (0, f"modball {version}\n", "")


def test_overview_and_manual_have_the_same_commands(modball):
    listed = re.findall(r"^  (\w+) +(.*)", modball("--help").stdout, re.M)
    assert [name for name, _ in listed] == COMMANDS
    assert all(summary[0].islower() and not summary.endswith(".") for _, summary in listed)
    described = re.findall(r"^\.It Cm (\w+).*\n(.*)", section("COMMANDS"), re.M)
    assert described == [(name, f"{text[0].upper()}{text[1:]}.") for name, text in listed]
    assert re.findall(r"^\.Cm (\w+)", section("SYNOPSIS"), re.M) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_the_flags_that_the_manual_gives(modball, command):
    done = modball(command, "--help")
    assert done.status == 0 and done.stdout.startswith(f"usage: modball {command} ")
    assert modball("help", command).stdout == done.stdout
    helped = re.findall(r"^  (?:-(.),|   ) --([a-z-]+) ([A-Z]*)", done.stdout, re.M)
    assert helped == [flag[:3] for flag in flags_of(command)]

    entries = re.findall(r"^\.It Fl (?:(.) , )?-(\S+)(?: Ar (\w+))?\n\.Pq (.*)", section("FLAGS"),
                         re.M)
    assert len(entries) == len(FLAGS)
    assert sorted(helped) == sorted((letter, name, value.upper())
                                    for letter, name, value, takers in entries
                                    if {command, "all"} & set(takers.split(", ")))


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_examples_whose_flags_it_takes(modball, command):
    in_help = re.findall(rf"\nexample:\n  modball ({command} .*)", modball(command, "-h").stdout)
    in_manual = re.findall(rf"^modball ({command} .*)", section("EXAMPLES"), re.M)
    assert in_help and in_manual
    for example in in_help + in_manual:
        assert modball(*shlex.split(example), "--help").status == 0, example


def test_manual_names_every_setting():
    table = (SOURCE / "src/config/settings.c").read_text()
    rows = table.split("mb_settings[] =")[1].split("[MB_CFG_COUNT]")[0]
    text = section("CONFIGURATION")
    words = set(re.findall(r"\w+", text))
    for key, prefix in re.findall(r"^\.It Cm (\w+)\n\.Ev .*?(\w+_)\*", text, re.M):
        words.add(prefix + key.upper())
    names = [name.split(".")[-1] for names in re.findall(r"(?:KEYS|ENV|VARS)\(([^)]*)\)", rows)
             for name in re.findall(r'"(.*?)"', names)]
    assert len(names) > 100 and [name for name in names if name not in words] == []


@pytest.mark.parametrize("line, message", [
    ("", "no command given"),
    ("rnu", "unknown command 'rnu'; did you mean 'run'?"),
    ("run", "usage: modball run PATTERN"),
    ("run localhost extra", "unexpected 'extra'"),
    ("run localhost --becom-user x", "did you mean --become-user?"),
    ("run localhost -Z", "unknown flag -Z"),
    ("run localhost -m", "-m needs a value"),
    ("run localhost --json=yes", "--json takes no value"),
    ("run localhost -m ping -f 0", "--forks: '0' is not a whole number"),
    ("run localhost -m ping -B soon", "-B takes a number of seconds"),
    ("play site.yml --slowest few", "--slowest takes a number of tasks"),
    ("run localhost -m ping -c telnet", "telnet"),
    ("run localhost", "command needs a command"),
    ("pack ping", "pack needs -o FILE"),
    ("execute x --become", "unknown flag --become"),
    ("run site.yml", "use 'modball play site.yml'"),
    ("site.yml", "as in 'modball play site.yml'"),
])
def test_usage_errors(modball, line, message):
    (modball.cwd / "site.yml").write_text("[]")
    done = modball(*line.split())
    assert (done.status, done.stdout) == (1, "") and done.stderr.startswith("modball: ")
    assert message in done.stderr


def on_terminal(modball, *args, streams=("stdout", "stderr"), env=None):
    """What a terminal receives when it is those streams, and the outcome with the others."""
    master, slave = os.openpty()
    process = modball.start(*args, env=env, **dict.fromkeys(streams, slave))
    os.close(slave)
    shown = b""
    with contextlib.suppress(OSError):  # EIO, once the command has gone
        while data := os.read(master, 4096):
            shown += data
    os.close(master)
    return shown.decode(), modball.finish(process)


@pytest.mark.parametrize("env, coloured", [
    ({}, True),
    ({"NO_COLOR": ""}, True),
    ({"NO_COLOR": "1"}, False),
    ({"ANSIBLE_NOCOLOR": "1"}, False),
    ({"TERM": "dumb"}, False),
])
def test_colour_on_a_terminal(modball, env, coloured):
    shown, _ = on_terminal(modball, *PING, streams=["stdout"], env=env)
    assert shown.startswith("\033[0;32m" * coloured + "localhost | SUCCESS")
    assert ("\033" in shown) == coloured


def test_no_colour_in_a_pipe_or_in_json_unless_forced(modball):
    piped = modball(*PING)
    assert "pong" in piped.stdout and "\033" not in piped.stdout and piped.stderr == ""
    forced = {"ANSIBLE_FORCE_COLOR": "1"}
    assert modball(*PING, env=forced).stdout.startswith("\033[0;32m")
    shown, _ = on_terminal(modball, *PING, "--json", streams=["stdout"], env=forced)
    assert shown.startswith('{"event":"result"') and "\033" not in shown


def test_progress_line_counts_and_is_wiped(modball):
    shown, done = on_terminal(modball, "run", "all", "-i", "false,true,", "-c", "local", "-f", 1,
                              "--interpreter", "stub", "-a", "{{ inventory_hostname }}", "--json",
                              streams=["stderr"])
    lines = re.findall(r"\r([^\r]+)\033\[K", re.sub(r"\d+:\d\d", "TIME", shown))
    assert list(dict.fromkeys(lines)) == ["[TIME] 0/2 done; waiting TIME for false",
                                          "[TIME] 1/2 done, 1 failed; waiting TIME for true"]
    assert shown.endswith("\r\033[K") and "\n" not in shown
    assert done.status == 2 and len(done.results) == 2


def test_progress_line_keeps_time_and_fits_the_terminal(modball, tmp_path):
    tasks = [{"meta": "noop"}, {"raw": f"until [ -e {tmp_path}/go ]; do sleep 0.1; done"}]
    (tmp_path / "play.yml").write_text(
        json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
    master, slave = os.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 70, 0, 0))
    hosts = ",".join(f"server{number}" for number in range(6))
    process = modball.start("play", "-i", hosts, "-c", "local", "play.yml", stderr=slave)
    os.close(slave)
    shown = ""
    while not re.search(r"0/6 done; waiting (?!0:00)\S+ for server0, server1 and 4 more", shown):
        assert select.select([master], [], [], 120)[0] and len(shown) < 20000, shown
        shown += os.read(master, 4096).decode()
    (tmp_path / "go").touch()
    assert modball.finish(process).status == 0
    os.close(master)
    assert max(map(len, re.findall(r"\r([^\r]+)\033\[K", shown))) < 70


def test_progress_line_gives_way_to_results(modball):
    shown, _ = on_terminal(modball, *PING, env={"NO_COLOR": "1"})
    assert "\r\033[Klocalhost | SUCCESS" in shown
    assert "waiting" not in on_terminal(modball, *PING, env={"TERM": "dumb"})[0]


def test_exit_statuses_survive_a_parent_that_ignores_sigchld(modball, tmp_path):
    script = tmp_path / "hosts"
    script.write_text("""#!/bin/sh\necho '{"web": ["a"], "_meta": {"hostvars": {}}}'\n""")
    script.chmod(0o700)
    done = modball("run", "web", "-i", script, "-c", "local", "-m", "raw", "-a", "exit 3", "--json",
                   preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert done.result["rc"] == 3
