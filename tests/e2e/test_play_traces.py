"""Playbooks give the same per-host trace as Ansible does."""
import shutil

import pytest

from playbooks import generate, traces

CASES = traces.HERE / "cases"


@pytest.mark.parametrize("case", sorted(path.stem for path in CASES.glob("*.yml")))
def test_key_behaviour(modball, runner, closed_port, case):
    folder = shutil.copytree(CASES, modball.cwd / "cases")
    inventory = folder / "hosts.ini"
    inventory.write_text(inventory.read_text().replace("port=1\n", f"port={closed_port}\n"))
    done = modball("play", "-i", inventory, folder / f"{case}.yml", "--json", "--ssh-config",
                   "none", "-e", f"ansible_python_interpreter={runner}",
                   env={"TMPDIR": str(modball.cwd)})
    expected = (CASES / f"{case}.expected").read_text()
    assert traces.trace(done.status, done.events, recap=False) == expected, done
    assert ("stub" if runner == "stub" else "python") in {
        result["runner"] for result in done.results} or case == "delegated-facts"


def trace_of(modball, playbook):
    done = modball("play", "-i", traces.RECORDED / "hosts.ini", playbook, "--json",
                   "-e", "ansible_python_interpreter=stub", *traces.arguments(playbook))
    return traces.trace(done.status, done.events), done


@pytest.mark.parametrize("playbook", traces.playbooks(), ids=lambda path: path.stem)
def test_recorded(modball, playbook):
    trace, done = trace_of(modball, playbook)
    assert trace == playbook.with_suffix(".expected").read_text(), done


@pytest.mark.parametrize("seed", generate.SEEDS)
def test_generated(modball, seed):
    trace, done = trace_of(modball, generate.write(seed, modball.cwd))
    assert trace == (traces.GENERATED / f"{seed}.expected").read_text(), done


# Nothing in these depends on how far another host has come, so each host's trace is the same.
@pytest.mark.parametrize("strategy", ["free", "host_pinned"])
@pytest.mark.parametrize("name", ["handlers-chain", "handlers-listen", "include-tasks", "rescue",
                                  "roles", "until"])
def test_recorded_under_other_strategies(modball, name, strategy):
    playbook = traces.RECORDED / f"{name}.yml"
    modball.env["ANSIBLE_STRATEGY"] = strategy
    trace, done = trace_of(modball, playbook)
    assert trace == playbook.with_suffix(".expected").read_text(), done
