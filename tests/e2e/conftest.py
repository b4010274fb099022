"""Fixtures for every end-to-end test."""
import os
import signal
import socket
import subprocess

import pytest

from support import tools
from support.runners import launch, link, root, start  # noqa: F401
from support.servers import Machine, Sshd
from support.ssh import CHEAP, PAM

# A shell's background job, or nohup, ignores these, and the programs under test would inherit that.
for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, signal.SIG_DFL)


@pytest.fixture(scope="session")
def controller_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def modball(tmp_path, controller_cache):
    """`modball("run", ...)` runs the command in tmp_path and gives an Outcome."""
    return tools.Modball(tmp_path, controller_cache)


@pytest.fixture(scope="session")
def bare_python(tmp_path_factory):
    """A Python that has no Ansible, so that a payload cannot lean on an installed one."""
    base = os.environ.get("MODBALL_TEST_PYTHON")
    if base and subprocess.run([base, "-c", "import ansible"], capture_output=True).returncode:
        return base
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([base or tools.SYSTEM_PYTHON, "-m", "venv", "--without-pip", folder], check=True)
    return str(folder / "bin/python")


@pytest.fixture(params=["python", "stub"])
def runner(request, bare_python):
    """The value of --interpreter for each runner in turn."""
    return bare_python if request.param == "python" else "stub"


@pytest.fixture(scope="session")
def stub():
    """The argv prefix that runs the stub under test."""
    return tools.stub_command()


@pytest.fixture(scope="session")
def shared_sshd(tmp_path_factory):
    with Sshd(tmp_path_factory.mktemp("sshd"), config=["MaxStartups 200"]) as server:
        yield server


@pytest.fixture
def sshd(shared_sshd):
    """An sshd for the current user, whose temp root the test must leave empty."""
    yield shared_sshd
    tools.wait_until(lambda: not tools.leftovers(shared_sshd.temp_root), "the temp root is empty",
                     seconds=10)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """An sshd for the current user, whose keys one file's tests may add to."""
    with Sshd(tmp_path_factory.mktemp("sshd"), config=[CHEAP]) as started:
        yield started


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """A private machine whose sshd checks passwords through PAM."""
    return Machine(tmp_path_factory.mktemp("machine"), etc={"pam.d/sshd": PAM})


@pytest.fixture(scope="session")
def closed_port():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
