"""ansible-runner, which AWX runs its jobs with, over modball and over Ansible itself."""
import json
import re
import shlex
import shutil
import socket
import subprocess

import pytest

from support import dropin, tools
from support.projects import PROJECTS, processes_with
from support.servers import Machine, Sshd

STATS = ["ok", "changed", "dark", "failures", "skipped", "rescued", "ignored", "processed"]

# These differ from run to run, or are worded by the controller.
UNSTEADY = {"start", "end", "delta", "duration", "jid", "ansible_job_id", "results_file", "src",
            "invocation", "after_header", "exception", "warnings", "deprecations"}
# ansible-core 2.14 lacks some of these, or has them in some events only.
VERSIONED = {"false_condition", "resolved_action", "_ansible_no_log", "_ansible_delegated_vars",
             "unsafe"}


class Job:
    """A private data folder, as AWX lays one out."""

    def __init__(self, programs, name, files=None, **env):
        self.programs, self.dir = programs, programs.cwd / name
        self.runner = tools.need_program("ansible-runner")
        shutil.copytree(PROJECTS / "runner", self.dir)
        env["settings"] = {"pexpect_timeout": 0.2}
        env["extravars"] = dict(env.get("extravars", {}), scratch=str(self.dir))
        for path, value in {**{f"env/{key}": env[key] for key in env}, **(files or {})}.items():
            (self.dir / path).parent.mkdir(parents=True, exist_ok=True)
            (self.dir / path).write_text(value if isinstance(value, str) else json.dumps(value))
        self.artifacts = self.dir / "artifacts/job"

    def start(self, *args):
        return self.programs.start(self.runner, "run", self.dir, "-i", "job", "-q", *args)

    def start_on_a_worker(self, *args):
        """The three stages that AWX joins with Receptor."""
        self.artifacts = self.dir / "artifacts"
        stages = (["transmit", self.dir, *args], ["worker", "--private-data-dir", f"{self.dir}-w"],
                  ["process", self.dir])
        return self.programs.start("sh", "-c", " | ".join(
            shlex.join(map(str, [self.runner, *stage])) for stage in stages))

    def run(self, *args):
        tools.Modball.finish(self.start(*args))
        return self

    @property
    def status(self):
        return tuple((self.artifacts / name).read_text() for name in ("status", "rc"))

    @property
    def events(self):
        paths = self.artifacts.glob("job_events/[0-9]*-*.json")
        events = [json.loads(path.read_text()) for path in paths if "partial" not in path.name]
        return sorted(events, key=lambda event: event["counter"])

    def data_of(self, kind):
        return [event["event_data"] for event in self.events if event["event"] == kind]

    @property
    def facts(self):
        return {path.name: json.loads(path.read_text())
                for path in self.artifacts.glob("fact_cache/*")}

    def story(self, host=None):
        """The events of one host, or those of none, less all that must differ."""
        return [steady(event, self.dir) for event in self.events
                if event.get("event_data", {}).get("host") == host
                and event["event"] != "runner_on_async_poll"]  # a quick job may get none


def pruned(value):
    if isinstance(value, list):
        return [pruned(part) for part in value]
    if not isinstance(value, dict):
        return value
    return {key: pruned(part) for key, part in value.items()
            if key not in UNSTEADY | VERSIONED and not key.endswith("uuid")
            and not (key in ("failed", "changed") and part is False)}


def steady(event, folder):
    kind, data = event["event"], pruned(event.get("event_data", {}))
    is_worded = kind in ("runner_on_unreachable", "warning")
    if is_worded:
        data.get("res", {}).pop("msg", None)
    if kind == "runner_on_start":
        del data["task"]  # 2.14 has yet to evaluate it
    quotes_source = kind.endswith("failed") and tools.ansible_version() >= (2, 19)
    if not (is_worded or quotes_source or "job" in data.get("task", "").lower() or "diff" in kind):
        data["stdout"] = event["stdout"]
    return kind, json.loads(re.sub(re.escape(str(folder)) + "(-w)?", "", json.dumps(data)))


@pytest.fixture
def both(modball):
    ours, theirs = dropin.ours_and_theirs(modball)
    for programs in ours, theirs:
        programs.env["ANSIBLE_SSH_COMMON_ARGS"] = "-F /dev/null"
    return ours, theirs


@pytest.fixture
def closed_port():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield unheard.getsockname()[1]


def test_a_job_goes_as_under_ansible_whole_and_in_slices(both, closed_port):
    env = {"extravars": {"closed_port": closed_port}, "passwords": {"Which release": "new"}}
    theirs, ours = Job(both[1], "theirs", **env), Job(both[0], "ours", **env)
    slices = {limit: Job(both[0], limit, **env) for limit in ("one", "two:gone")}
    # With more forks, Ansible names an include's hosts in the order that they finish.
    for process in [theirs.start("-p", "site.yml", "--forks", 1), ours.start("-p", "site.yml"),
                    *(job.start_on_a_worker("-p", "site.yml", "--limit", limit)
                      for limit, job in slices.items())]:
        tools.Modball.finish(process, timeout=900)

    assert {event["event"] for event in theirs.events} >= {
        "playbook_on_vars_prompt", "playbook_on_notify", "playbook_on_include", "runner_retry",
        "runner_on_async_ok", "runner_on_async_failed", "runner_on_file_diff", "warning",
        "runner_item_on_failed", "runner_on_unreachable", "playbook_on_no_hosts_matched"}
    assert ours.status == theirs.status == ("failed", "4")
    for host in None, "one", "two", "gone":
        assert ours.story(host) == theirs.story(host)
    assert "hunter" not in json.dumps(ours.events)
    if tools.ansible_version() < (2, 19):  # later ones also save where each value was written
        assert ours.facts == theirs.facts and ours.facts["two"] == {"colour": "two-blue"}

    assert [job.status for job in slices.values()] == [("successful", "0"), ("failed", "4")]
    assert {**slices["one"].facts, **slices["two:gone"].facts} == ours.facts
    whole, = theirs.data_of("playbook_on_stats")
    for limit, job in slices.items():
        stats, = job.data_of("playbook_on_stats")
        assert stats["artifact_data"] == {"mended": 1}
        for host in limit.split(":"):
            assert job.story(host) == theirs.story(host)
            assert all(stats[kind].get(host) == whole[kind].get(host) for kind in STATS)


def test_an_ad_hoc_job_goes_as_under_ansible(both):
    ours, theirs = (Job(programs, name).run("-m", "command", "-a", "echo hi", "--hosts", "one")
                    for programs, name in zip(both, ("ours", "theirs")))
    assert ours.status == theirs.status == ("successful", "0")
    assert (ours.story(), ours.story("one")) == (theirs.story(), theirs.story("one"))
    assert ours.data_of("runner_on_ok")[0]["res"]["stdout"] == "hi"


def test_an_error_that_ends_the_run_is_an_event(both):
    job = Job(both[0], "ours", {"project/play.yml": [{
        "hosts": "one", "gather_facts": False,
        "tasks": [{"debug": {}, "changed_when": True, "notify": "absent"}]}]}).run("-p", "play.yml")
    assert job.status == ("failed", "1")
    assert job.events[-1]["event"] == "error" and "'absent'" in job.events[-1]["stdout"]


def test_the_prompts_are_those_that_awx_answers(both, tmp_path):
    (tmp_path / "password").write_text("vault's own\n")
    secret = subprocess.run(
        [tools.ansible_program("ansible-vault"), "encrypt_string", "--vault-id", "prod@password",
         "-n", "word", "opened"], cwd=tmp_path, env=both[1].env, stdin=subprocess.DEVNULL,
        capture_output=True, text=True, check=True).stdout
    machine = Machine(tmp_path / "machine", etc={
        "sudoers": "Defaults !fqdn, !lecture\nalice ALL=(ALL) ALL\n",
        "pam.d/sudo": "auth required pam_unix.so\naccount required pam_permit.so\n"
                      "session required pam_permit.so\n"})
    with Sshd(tmp_path / "sshd", machine, config=["PubkeyAuthentication no"]) as server:
        job = Job(
            both[0], "ours",
            {"inventory/hosts": f"far ansible_host=127.0.0.1 ansible_port={server.port}",
             "project/secret.yml": secret,
             "project/play.yml": [{"hosts": "far", "gather_facts": False,
                                   "vars_files": ["secret.yml"],
                                   "tasks": [{"shell": "echo {{ word }} by $(id -un)"}]}]},
            cmdline="-u alice --ask-pass --become --ask-become-pass --vault-id prod@prompt "
                    f"-T 60 --known-hosts {server.known_hosts} --ssh-config none",
            passwords={r"SSH password:\s*?$": Machine.PASSWORD,
                       r"BECOME password\[defaults to SSH password\]:\s*?$": Machine.PASSWORD,
                       r"Vault password \(prod\):\s*?$": "vault's own"}).run("-p", "play.yml")
    assert job.status == ("successful", "0"), job.events
    assert job.data_of("runner_on_ok")[0]["res"]["stdout"] == "opened by root"
    assert [event["stdout"].split()[0] for event in job.events[:3]] == ["SSH", "BECOME", "Vault"]
    assert not re.search("s3cret|s own", json.dumps(job.events))


def test_a_job_is_polled_and_a_cancel_leaves_nothing_behind(both, sshd, tmp_path):
    seen, pid = tmp_path / "seen", tmp_path / "pid"
    job = Job(
        both[0], "ours",
        {"inventory/hosts": f"far ansible_host=127.0.0.1 ansible_port={sshd.port}",
         "project/play.yml": [{"hosts": "far", "gather_facts": False, "tasks": [
             {"shell": f"until [ -e {seen} ]; do sleep 0.1; done", "async": 300, "poll": 1},
             {"shell": f"echo $$ >{pid}.new; mv {pid}.new {pid}; exec sleep 600"}]}]},
        cmdline=shlex.join(map(str, sshd.login)), envvars={"JOB": str(tmp_path)})
    del both[0].env["ANSIBLE_REMOTE_TMP"]
    process = job.start("-p", "play.yml")
    polled = tools.wait_until(lambda: job.data_of("runner_on_async_poll"), "the job is polled")
    seen.touch()
    tools.wait_until(pid.exists, "the second task has begun")
    assert tools.leftovers(sshd.temp_root) and processes_with("JOB", tmp_path)
    process.terminate()
    tools.Modball.finish(process)
    assert job.status == ("canceled", "254")
    assert polled[0]["jid"] == job.data_of("runner_on_async_ok")[0]["jid"]
    tools.wait_until(lambda: not tools.is_alive(int(pid.read_text())), "the task has ended")
    tools.wait_until(lambda: not processes_with("JOB", tmp_path), "the helpers have ended")


def test_a_job_as_awx_lays_it_out(both, sshd):
    """The key is in an agent, the inventory is a script, and facts are there from earlier jobs."""
    hosts = {"all": {"hosts": ["far"]}, "_meta": {"hostvars": {
        "far": {"ansible_host": "127.0.0.1", "ansible_port": sshd.port}}}}
    facts = {"far": {"earlier": "known"}}
    if tools.ansible_version() >= (2, 19):
        facts = {"s1_far": {"__payload__": json.dumps(facts["far"])}}
    job = Job(
        both[0], "ours",
        {"inventory/hosts": f"#!/bin/sh\necho '{json.dumps(hosts)}'\n",
         "env/extravars": "survey: !unsafe '{{ as typed }}'\n",
         **{f"artifacts/job/fact_cache/{name}": facts[name] for name in facts},
         "project/play.yml": [{"hosts": "all", "gather_facts": False, "tasks": [
             {"ping": {"data": "{{ earlier }} {{ survey }}"}, "tags": "wanted"}, {"fail": {}}]}]},
        ssh_key=sshd.key.read_text(),
        cmdline=f"-u {sshd.user} --check --diff --forks=5 --force-handlers -l far -vvv -t wanted "
                f"--skip-tags=no -T 60 --known-hosts {sshd.known_hosts} --ssh-config none")
    (job.dir / "inventory/hosts").chmod(0o700)
    del both[0].env["ANSIBLE_REMOTE_TMP"]
    assert job.run("-p", "play.yml").status == ("successful", "0"), job.events
    assert job.data_of("runner_on_ok")[0]["res"]["ping"] == "known {{ as typed }}"
