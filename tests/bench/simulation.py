"""Plays for thousands of simulated hosts.

Tasks run as real payloads, on local connections to a real stub. Only `setup` is a stand-in: it
gives this machine's facts, changed wherever the hosts of a real fleet would differ.
"""
import json
import re

from measure import Controller
from rig import tools

NUMBER = "@NUMBER@"
OWN_FACTS = re.compile("address|ipv[46]|date|device|fqdn|hostname|nodename|_id$|key|mem|mount|"
                       "serial|uuid|uptime|swap|load|env|cmdline")

PEERS_TEMPLATE = """\
# {{ inventory_hostname }}
{% for host in groups['web'] %}
{{ hostvars[host]['ansible_default_ipv4']['address'] }} {{ host }}
{% endfor %}
"""
OWN_TEMPLATE = """\
# {{ inventory_hostname }}, one of {{ groups['web'] | length }}
listen {{ ansible_default_ipv4.address }}:{{ port }}
workers {{ ansible_facts.processor_vcpus * 2 }}
{% for mount in ansible_mounts %}
watch {{ mount.mount }}
{% endfor %}
"""
OWN_FILE = "{{ playbook_dir }}/out/{{ inventory_hostname }}"
TEN_TASKS = [
    {"ping": {}},
    {"set_fact": {"port": "{{ 8000 + number }}"}},
    {"file": {"path": OWN_FILE, "state": "directory"}},
    {"template": {"src": "own.j2", "dest": OWN_FILE + "/conf"}},
    {"stat": {"path": OWN_FILE + "/conf", "get_mime": False}, "register": "written"},
    {"lineinfile": {"path": OWN_FILE + "/lines", "line": "{{ ansible_hostname }}", "create": True}},
    {"command": "echo {{ ansible_hostname }}", "register": "said", "changed_when": False},
    {"command": "false", "when": "ansible_os_family == 'Other'"},
    {"debug": {"msg": "{{ written.stat.size }} bytes"}},
    {"assert": {"that": ["written.stat.exists", "said.stdout == 'h' ~ number"], "quiet": True}},
]


def numbered(value):
    if isinstance(value, dict):
        return {key: numbered(part) for key, part in value.items()}
    if isinstance(value, list):
        return [numbered(part) for part in value]
    return value + NUMBER if isinstance(value, str) else value


def simulated(facts):
    interfaces = {"ansible_" + name.replace("-", "_") for name in facts["ansible_interfaces"]}
    return {**{name: numbered(value) if name in interfaces or OWN_FACTS.search(name) else value
               for name, value in facts.items() if name != "discovered_interpreter_python"},
            "ansible_hostname": f"h{NUMBER}",
            "ansible_default_ipv4": {**numbered(facts["ansible_default_ipv4"]),
                                     "address": f"address-{NUMBER}"}}


class Fleet:
    def __init__(self, rig, meter):
        self.folder, self.env, self.meter = rig.folder / "fleet", rig.env, meter
        (self.folder / "library").mkdir(parents=True)
        (self.folder / "out").mkdir()
        real = meter.run([tools.MODBALL, "run", "all", "-i", "here,", "-c", "local", "-m", "setup",
                          "--json", "--interpreter", tools.SYSTEM_PYTHON], self.env, self.folder)
        facts = simulated(tools.Outcome(0, real.output, "").result["ansible_facts"])
        self.facts_kb = len(json.dumps(facts)) / 1000
        for name, text in {
            "facts.json": json.dumps({"ansible_facts": facts}),
            "library/setup": f'#!/bin/sh\n# WANT_JSON\nexec sed "s/{NUMBER}/$NUMBER/g" '
                             f"'{self.folder}/facts.json'\n",
            "peers.j2": PEERS_TEMPLATE, "own.j2": OWN_TEMPLATE,
        }.items():
            (self.folder / name).write_text(text)

    def run(self, hosts, tasks, facts=False, variables=None, sampled=False, own_links=False):
        """Returns the cost, once every host has passed. If `sampled`, it is the controller's.
        Hosts share a few links unless they have their own, which take far longer to open."""
        block = {"block": [{"setup": {}}] * facts + tasks}
        if facts and not own_links:
            block["delegate_to"] = "h0"
        watcher = Controller() if sampled else None
        (self.folder / "hosts").write_text(
            "[web]\n" + "".join(f"h{number} number={number}\n" for number in range(hosts)))
        (self.folder / "play.yml").write_text(json.dumps([{
            "hosts": "web", "gather_facts": False, "vars": variables or {}, "tasks": [block],
            "environment": {"NUMBER": "{{ number }}"}}]))
        cost = self.meter.run([tools.MODBALL, "play", "play.yml", "-i", "hosts", "-c", "local",
                               "-f", "8", "--interpreter", "stub"], self.env, self.folder,
                              watcher=watcher)
        assert len(re.findall(r"unreachable=0 +failed=0", cost.output)) == hosts, cost.output[-999:]
        if sampled:
            return cost._replace(cpu=sum(watcher.cpu.values()), memory_mb=watcher.peak_kb / 1024)
        return cost
