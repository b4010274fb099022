"""Inventory and vars plugins, with the installed Ansible as the oracle. None needs a network."""
import json
import signal
import textwrap

import pytest

from support import tools
from support.packing import write_tree
from support.projects import ansible
from support.tools import SOURCE, is_alive, wait_until

VAULT = (SOURCE / "tests/fuzz/seeds/vault/plain").read_text()  # of "a: 1\n", by the password "fuzz"


def inventory_plugin(name, body, takes="True"):
    return f'''
DOCUMENTATION = """
name: {name}
short_description: for a test
description: for a test
"""
import os
from ansible.plugins.inventory import BaseInventoryPlugin

class InventoryModule(BaseInventoryPlugin):
    NAME = "{name}"

    def verify_file(self, path):
        return {takes}

    def parse(self, inventory, loader, path, cache=True):
        super().parse(inventory, loader, path, cache)
{textwrap.indent(textwrap.dedent(body), " " * 8)}
'''


def vars_plugin(body, attributes=""):
    return f'''
import os, time
from ansible.inventory.host import Host
from ansible.plugins.vars import BaseVarsPlugin

class VarsModule(BaseVarsPlugin):
    {attributes}

    def get_vars(self, loader, path, entities, cache=True):
        found = {{}}
        for entity in entities:
            kind = "host" if isinstance(entity, Host) else "group"
{textwrap.indent(textwrap.dedent(body), " " * 12)}
        return found
'''


SITE = {
    "password": "fuzz",
    "ansible.cfg": "[defaults]\nvault_password_file = password\nvars_plugins = elsewhere\n"
                   "vars_plugins_enabled = host_group_vars, my.things.named, early\n"
                   "[inventory]\n"
                   "enable_plugins = table, host_list, script, auto, yaml, toml, ini\n",
    "inventory/1.yml": "web:\n  vars: {tier: front, ansible_group_priority: 3}\n  hosts:\n"
                       "    w1:2222: {os: debian, raw: !unsafe '{{ a }}', cooked: '{{ os }}!'}\n"
                       "    w2:\n      os: alpine\n      secret: !vault |\n" +
                       textwrap.indent(VAULT, " " * 8),
    "inventory/2.toml": '[db.hosts]\nd1 = {os = "debian", n = 1.5, list = [1, 2]}\nw2 = {}\n'
                        '[db.vars]\ntier = "back"\n[site]\nchildren = ["db", "web"]\n',
    "inventory/3.yml": "plugin: generator\nhosts:\n  name: '{{ app }}_{{ stage }}'\n"
                       "  parents: [{name: '{{ stage }}', vars: {stage: '{{ stage }}'}}]\n"
                       "layers: {app: [shop, blog], stage: [dev, live]}\n",
    "inventory/4.table": "t1 tabled\nw1 tabled\n",
    "inventory/5.yml": "plugin: my.things.fixed\n",
    "inventory/6.yml": "plugin: constructed\nuse_vars_plugins: true\n"
                       "compose: {shout: os | upper, opened: secret | length,"
                       " next: ansible_port + 1, extra: given | default('unseen')}\n"
                       "groups: {zoned: zone is defined}\n"
                       "keyed_groups: [{key: os, prefix: os, parent_group: systems}]\n",
    "inventory/7.ini_": "[late]\nw1 os=changed\nlast\n",
    "inventory/group_vars/db.yml": "zone: z\nwinner: file\n",
    "inventory/host_vars/w1.yml": "kept: !unsafe '{{ a }}'\nown: '{{ tier }}'\nlocked: !vault |\n" +
                                  textwrap.indent(VAULT, "  "),
    "book/group_vars/os_debian.yml": "package: apt\n",
    "book/inventory_plugins/table.py": inventory_plugin("table", """
        for host, group in map(str.split, open(path)):
            inventory.add_host(host, inventory.add_group(group), 23)
        inventory.set_variable("tabled", "ansible_group_priority", 9)
        inventory.set_variable("tabled", "tier", "table")
        """, 'path.endswith(".table")'),
    "book/collections/ansible_collections/my/things/plugins/inventory/fixed.py": inventory_plugin(
        "fixed", """
        from ansible.utils.unsafe_proxy import wrap_var
        inventory.add_host("cloud")
        inventory.set_variable("cloud", "tags", {"name": wrap_var("{{ 6 * 7 }}")})
        """),
    "book/collections/ansible_collections/my/things/plugins/vars/named.py": vars_plugin(
        'found["named_" + kind] = entity.name + " in " + os.path.basename(path)'),
    "book/vars_plugins/beside.py": vars_plugin("""
        if kind == "host" and entity.name != "localhost":
            found["seen"] = [entity.vars.get("os"), sorted(g.name for g in entity.get_groups())]
        elif entity.name == "db":
            found["winner"] = "plugin in " + os.path.basename(path)
        """),
    "book/vars_plugins/off.py": vars_plugin('found["off"] = 1', "REQUIRES_ENABLED = True"),
    "book/roles/r/vars_plugins/of_role.py": vars_plugin('found["of_role"] = True'),
    "elsewhere/early.py": vars_plugin('found["early_" + kind] = os.path.basename(path)', """
    REQUIRES_ENABLED = True
    def has_option(self, name): return True
    def get_option(self, name): return "inventory"
    """),
    "book/site.yml": """
- hosts: localhost
  gather_facts: false
  roles: [r]
  tasks:
    - copy:
        dest: "{{ playbook_dir }}/{{ out }}"
        content: |
          {% for group in groups %}{{ group }}: {{ groups[group] | join(' ') }}
          {% endfor %}
          {% for host in groups.all %}{% for name in names.split() if name in hostvars[host] %}
          {{ host }} {{ name }} {{ hostvars[host][name] }}
          {% endfor %}{% endfor %}
      vars:
        names: os tier raw cooked secret n list stage shout opened next extra zone winner kept own
          locked package tags named_host named_group seen off of_role early_host early_group
          ansible_port inventory_file
""",
}


@pytest.mark.modules
def test_plugins_give_what_they_give_in_ansible(modball):
    write_tree(modball.cwd, SITE)
    words = ["book/site.yml", "-i", "inventory", "-e", "given=seen", "-e"]
    env = {"ANSIBLE_INVENTORY_USE_EXTRA_VARS": "1"}
    done = modball("play", *words, "out=ours", env=env)
    assert done.status == 0, done
    theirs = ansible(modball, "ansible-playbook", *words, "out=theirs", env=env)
    assert "Failed to parse" not in theirs.stderr, theirs
    ours = (modball.cwd / "book/ours").read_text()
    assert ours == (modball.cwd / "book/theirs").read_text()
    for line in ["os_debian: w1 d1", "zoned: w2 d1", "live: shop_live blog_live", "w1 next 2223",
                 "w2 opened 5", "w1 cooked changed!", "w1 kept {{ a }}", "w1 own front",
                 "d1 package apt", "cloud tags {'name': '{{ 6 * 7 }}'}", "t1 extra seen",
                 "d1 winner plugin in book", "last early_host inventory", "t1 of_role True"]:
        assert line in map(str.strip, ours.splitlines())


def test_an_inventory_that_needs_no_plugin_starts_no_python(modball):
    """Ansible cannot be imported with this setting, which modball does not read."""
    write_tree(modball.cwd, {
        "inventory/ini": "a", "inventory/b.yml": "g: {hosts: b}", "c.toml": "[g.hosts.c]",
        "vars_plugins/unused.py": "",
        "ansible.cfg": "[persistent_connection]\nconnect_timeout = never\n"
                       "[inventory]\nenable_plugins = constructed, auto, ansible.builtin.yaml, "
                       "ini, toml, advanced_host_list, amazon.aws.aws_ec2\n"})
    words = ["run", "all", "-m", "debug", "--json", "-i", "inventory", "-i"]
    done = modball(*words, "c,")
    assert sorted(event["host"] for event in done.results) == ["a", "b", "c"], done
    done = modball(*words, "c.toml")
    assert done.status == 1 and "c.toml: plugins need Ansible" in done.stderr, done


@pytest.mark.parametrize("source, text, enabled, message", [
    ("hosts", "a", "yaml", "hosts: no plugin in enable_plugins takes this source; add ini"),
    ("x.yml", "plugin: constructed", "yaml", "takes this source; add auto"),
    ("x.yml", "plugin: absent", "yaml,auto", "unknown plugin 'absent'"),
    ("x.toml", "[a", "toml", "x.toml"),
    ("hosts", "[", "ini,absent", "hosts:1: a section's heading must end"),
    ("x.yml", "plugin: crashes", "auto", "x.yml: the inventory or vars plugin"),
    ("x.yml", "plugin: removes", "auto", "the plugin removes first, which an earlier source named"),
], ids=["ini-off", "auto-off", "unknown", "bad-toml", "bad-ini", "crash", "removal"])
def test_a_source_that_no_plugin_reads_stops_the_run(modball, source, text, enabled, message):
    write_tree(modball.cwd, {
        source: text, "plugins/crashes.py": inventory_plugin("crashes", "os._exit(3)"),
        "plugins/removes.py": inventory_plugin(
            "removes", 'inventory.remove_host(inventory.hosts["first"])')})
    done = modball("run", "all", "--list-hosts", "-i", "first,", "-i", source, env={
        "ANSIBLE_INVENTORY_ENABLED": f"host_list,{enabled}",
        "ANSIBLE_INVENTORY_PLUGINS": "plugins"})
    assert (done.status, done.stdout) == (1, "") and message in done.stderr, done


def test_flush_cache_reaches_an_inventory_plugin(modball):
    write_tree(modball.cwd, {"x.yml": "plugin: tells", "plugins/tells.py": inventory_plugin(
        "tells", 'inventory.add_host("cached" if cache else "fresh")')})
    for flags, host in [([], "cached"), (["--flush-cache"], "fresh")]:
        done = modball("run", "all", "--list-hosts", "-i", "x.yml", *flags,
                       env={"ANSIBLE_INVENTORY_PLUGINS": "plugins"})
        assert done.stdout.split()[2:] == [host], done


def test_a_vars_plugin_is_asked_once_and_only_of_hosts_in_use(modball):
    write_tree(modball.cwd, {"plugins/noisy.py": vars_plugin("""
        print("not JSON")
        print(entity.name, file=open("asked", "a"))
        found["mine"] = entity.name
        """), "group_vars/all.yml": "from_file: 1"})
    done = modball("run", "a,b", "-i", "a,b,c,d", "-m", "debug", "--json", "-a", json.dumps(
        {"msg": "{{ mine }}{{ hostvars.c.mine }}{{ from_file is defined }}"}),
        env={"ANSIBLE_VARS_PLUGINS": "plugins", "ANSIBLE_VARS_ENABLED": ""})
    assert sorted(event["result"]["msg"] for event in done.results) == ["acFalse", "bcFalse"], done
    asked = (modball.cwd / "asked").read_text().split()
    assert sorted(asked) == ["a", "all", "b", "c", "ungrouped"]


def test_an_interrupt_ends_a_vars_plugin_that_hangs(modball):
    write_tree(modball.cwd, {"vars_plugins/hangs.py": vars_plugin("""
        os.symlink(str(os.getpid()), "pid")
        time.sleep(600)
        """), "site.yml": "- {hosts: localhost, tasks: []}"})
    process = modball.start("play", "site.yml")
    wait_until((modball.cwd / "pid").is_symlink, "the plugin runs")
    process.send_signal(signal.SIGINT)
    assert modball.finish(process).status == 128 + signal.SIGINT
    wait_until(lambda: not is_alive((modball.cwd / "pid").readlink()), "the plugin has ended")


@pytest.mark.modules
@pytest.mark.parametrize("slow_task", [
    {"meta": "refresh_inventory"}, {"debug": {"var": "hostvars.c.mine"}},
], ids=["a script", "a vars plugin"])
def test_other_hosts_go_on_while_the_inventory_is_read(modball, slow_task):
    """The inventory, which a asks for, waits for a task of b."""
    only_b = {"when": "inventory_hostname == 'b'"}
    listing = {"all": {"hosts": ["a", "b", "c"], "vars": {
        "ansible_connection": "local", "ansible_python_interpreter": tools.SYSTEM_PYTHON}},
        "_meta": {"hostvars": {}}}
    write_tree(modball.cwd, {
        "meet": "touch asked; until [ -e answered ]; do sleep 0.02; done",
        "script": f"#!/bin/sh\n[ ! -e read ] || timeout 60 sh meet || exit\n"
                  f"touch read; echo '{json.dumps(listing)}'",
        "vars_plugins/slow.py": vars_plugin("""
            if entity.name == "c":
                found["mine"] = 1 / (os.system("timeout 60 sh meet") == 0)
            """),
        "site.yml": json.dumps([{
            "hosts": "a,b", "strategy": "free", "gather_facts": False,
            "tasks": [{"shell": "until [ -e asked ]; do sleep 0.02; done", **only_b},
                      {"command": "touch answered", **only_b}, slow_task]}])})
    (modball.cwd / "script").chmod(0o755)
    done = modball("play", "-i", "script", "site.yml")
    assert done.status == 0 and (modball.cwd / "answered").exists(), done
