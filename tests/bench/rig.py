"""The benchmark's sshd, inventories and playbooks, and each tool's command line."""
import base64
import json
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support import tools  # noqa: E402
from support.relay import Relay  # noqa: E402, F401
from support.servers import Machine, Sshd  # noqa: E402, F401

SAMPLE = b"benchmark sample\n"

PEERS = {
    "Ansible": {},
    "Ansible, pipelining": {"ANSIBLE_PIPELINING": "1"},
    "Ansible, Mitogen": {"ANSIBLE_STRATEGY": "mitogen_linear"},
}
OURS = {
    "modball, Python": ["-e", f"ansible_python_interpreter={tools.SYSTEM_PYTHON}"],
    "modball, Python, --remote-cache": ["-e", f"ansible_python_interpreter={tools.SYSTEM_PYTHON}",
                                        "--remote-cache"],
    "modball, native": ["--prefer-native"],
    "modball, native, --remote-cache": ["--prefer-native", "--remote-cache"],
}
FLOOR = "parallel-ssh true"


class Rig:
    """Every host name, h1 to hN, is the one sshd, by way of an ssh_config that all tools read."""

    def __init__(self, folder, mitogen, machine=None):
        self.folder, self.mitogen = Path(folder), mitogen
        self.sshd = Sshd(self.folder / "sshd", machine, config=[
            "KexAlgorithms curve25519-sha256", "MaxStartups 2000", "LoginGraceTime 600",
            "Subsystem sftp internal-sftp"])
        (self.folder / "sample").write_bytes(SAMPLE)
        (self.folder / "known_hosts").write_text(
            "bench " + self.sshd.known_hosts.read_text().split(" ", 1)[1])
        self.env = {"PATH": tools.SYSTEM_PATH, "HOME": str(self.folder), "LANG": "C.UTF-8"}
        self.route(self.sshd.port)

    def route(self, port):
        (self.folder / "ssh_config").write_text(
            f"HostName 127.0.0.1\nPort {port}\nUser {self.sshd.user}\nHostKeyAlias bench\n"
            f"IdentityFile {self.sshd.key}\nIdentitiesOnly yes\nIdentityAgent none\n"
            f"UserKnownHostsFile {self.folder}/known_hosts\n")

    def playbook(self, count, last=()):
        sample = str(self.folder / "sample")
        kinds = [{"ping": {}}, {"stat": {"path": sample}},
                 {"file": {"path": sample, "mode": "0644"}},
                 {"command": "echo said-hello"}, {"slurp": {"src": sample}}]
        tasks = [kinds[index % len(kinds)] for index in range(count)] + list(last)
        path = self.folder / "play.yml"
        path.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
        return str(path)

    def command(self, tool, hosts, tasks, last=()):
        """The argv and environment that run `tasks` tasks on `hosts` hosts; one task is a ping."""
        names = [f"h{number + 1}" for number in range(hosts)]
        if tool == FLOOR:
            return ["parallel-ssh", "-p", str(hosts), "-x", f"-F {self.folder}/ssh_config",
                    "-H", " ".join(names), "true"], self.env
        ad_hoc = tasks == 1 and not last
        what = ["all", "-m", "ping"] if ad_hoc else [self.playbook(tasks, last), "-v"]
        return self.invoke(tool, [*what, "-i", ",".join(names) + ",", "-f", str(hosts)], ad_hoc)

    def invoke(self, tool, what, ad_hoc=False):
        """The argv and environment that give a tool the arguments `what`."""
        config, what = str(self.folder / "ssh_config"), [*what, "-T", "600"]
        if tool in OURS:
            return [tools.MODBALL, "run" if ad_hoc else "play", *what, "--ssh-config", config,
                    *OURS[tool]], self.env
        mitogen = {"ANSIBLE_STRATEGY_PLUGINS": f"{self.mitogen}/ansible_mitogen/plugins/strategy"}
        return [tools.ansible_program("ansible" if ad_hoc else "ansible-playbook"), *what,
                "--ssh-common-args", f"-F {config}",
                "-e", f"ansible_python_interpreter={tools.SYSTEM_PYTHON}"
                ], {**self.env, **PEERS[tool], **(mitogen if "Mitogen" in tool else {})}


def check(tool, hosts, tasks, output):
    """Stops the benchmark unless every task of every host gave the right result."""
    signs = ['"ping": "pong"', '"isreg": true', '"state": "file"', '"stdout": "said-hello"',
             f'"content": "{base64.b64encode(SAMPLE).decode()}"']
    wanted = {sign: hosts * len(range(index, tasks, len(signs)))
              for index, sign in enumerate(signs)}
    if tool == FLOOR:
        wanted = {"[SUCCESS]": hosts}
    for sign, count in wanted.items():
        if len(re.findall(re.escape(sign), output)) != count:
            raise SystemExit(f"{tool}: expected {count} of {sign} in:\n{output[-3000:]}")
