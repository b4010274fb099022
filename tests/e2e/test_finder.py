"""Where modules and their helpers are found, and how Ansible itself is."""
import json
import subprocess

import pytest

from support import tools
from support.packing import ECHO, manifest, members, pack, refusal, result_of, write_tree

TOOLS = "collections/ansible_collections/acme/tools"
UTILS = "ansible_collections.acme.tools.plugins.module_utils"
ROUTING = """
plugin_routing:
  modules:
    former: {redirect: acme.tools.older}
    older:
      redirect: acme.tools.deep.down
      deprecation: {removal_version: 3.0.0, warning_text: Say deep.down.}
    gone:
      tombstone: {removal_date: 2020-01-02, warning_text: Use a hammer.}
    abroad: {redirect: other.place.abroad}
    round: {redirect: acme.tools.about}
    about: {redirect: acme.tools.round}
    escape: {redirect: ../../x}
    steered: {action_plugin: acme.tools.wheel}
  module_utils:
    was.here: {redirect: acme.tools.plain}
    lost: {redirect: other.place.lost}
    dead: {tombstone: {removal_version: 1.0.0}}
"""


def answering(imports, value):
    return (f"from ansible.module_utils.basic import AnsibleModule\n{imports}\n"
            f"AnsibleModule({{}}).exit_json(value={value})\n")


@pytest.fixture
def collection(tmp_path):
    tools.ansible_root()
    write_tree(tmp_path / TOOLS, {
        "meta/runtime.yml": ROUTING,
        "plugins/modules/deep/down.py": answering("from ...module_utils import plain", "plain.N"),
        "plugins/modules/steered.py": ECHO,
        "plugins/module_utils/plain.py": "N = 1",
        "plugins/module_utils/unused.py": "",
        "plugins/module_utils/no_init/inner.py": "from ..package import N",
        "plugins/module_utils/package/__init__.py": "from .part import N",
        "plugins/module_utils/package/part.py": "N = 2",
        "plugins/module_utils/package.py": "N = 'a package beats a file'",
    })
    return tmp_path / TOOLS


def test_places_are_searched_in_order(modball, tmp_path):
    order = ["given/sub", "library", "home/.ansible/plugins/modules"]
    write_tree(tmp_path, {f"{folder}/ping.sh": ECHO for folder in order})
    write_tree(tmp_path, {f"library/ping{end}": "" for end in (".md", ".yml", ".sh~", ".pyc")})
    for folder in order:
        found = manifest(pack(modball, "ping", "-M", "given"))
        assert found["origin"] == str(tmp_path / folder / "ping.sh")
        assert (found["name"], found["native"]) == ("ansible.legacy.ping", None)
        assert manifest(pack(modball, "ansible.builtin.ping", "-M", "given"))["native"] == "ping"
        (tmp_path / folder / "ping.sh").unlink()
    assert manifest(pack(modball, "ansible.legacy.ping"))["name"] == "ansible.builtin.ping"


def test_a_users_collection_hides_an_installed_one(modball, tmp_path):
    top = "home/.ansible/collections/ansible_collections/community/general"
    write_tree(tmp_path, {f"{top}/plugins/modules/ini_file.py": ECHO})
    payload = pack(modball, "ini_file", env={"ANSIBLE_COLLECTIONS_PATH": "~/.ansible/collections"})
    assert manifest(payload)["origin"].startswith(str(tmp_path))


@pytest.mark.modules
def test_helpers_beside_a_library_are_packed(modball, bare_python, tmp_path):
    write_tree(tmp_path / "project", {
        "library/mine.py": answering("from ansible.module_utils.ours.inner import N", "N"),
        "module_utils/ours/inner.py": "N = 7"})
    assert result_of(bare_python, pack(modball, "project/library/mine.py"))["value"] == 7


@pytest.mark.modules
def test_redirects_are_followed_and_deprecations_told(modball, collection, bare_python):
    done = modball("pack", "acme.tools.former", "-o", "payload")
    assert done.stderr.count("acme.tools.older is deprecated, and will be removed in version 3.0.0 "
                             "of acme.tools: Say deep.down.") == 1
    assert manifest(modball.cwd / "payload")["name"] == "acme.tools.deep.down"
    assert result_of(bare_python, modball.cwd / "payload")["value"] == 1


def test_a_path_into_a_collection_brings_that_collection(modball, collection, tmp_path):
    (tmp_path / "collections").rename(tmp_path / "elsewhere")
    path = "elsewhere/ansible_collections/acme/tools/plugins/modules/deep/down.py"
    assert UTILS.replace(".", "/") + "/plain.py" in members(pack(modball, path))


def test_a_path_through_a_linked_collection_brings_it_too(modball, collection, tmp_path):
    collection.rename(tmp_path / "checkout")
    collection.symlink_to(tmp_path / "checkout")
    payload = pack(modball, f"{TOOLS}/plugins/modules/deep/down.py")
    assert manifest(payload)["name"] == "acme.tools.deep.down"
    assert UTILS.replace(".", "/") + "/plain.py" in members(payload)


@pytest.mark.parametrize("name, message", [
    ("gone", "acme.tools.gone was removed in a release after 2020-01-02: Use a hammer."),
    ("abroad", "is now other.place.abroad: there is no module named other.place.abroad: its "
     "collection is not installed"),
    ("round", "go round in a loop"),
    ("escape", 'runtime.yml redirects escape to "../../x"'),
])
def test_a_route_that_leads_nowhere_is_explained(modball, collection, name, message):
    assert message in refusal(modball, f"acme.tools.{name}")


def test_a_damaged_routing_file_is_named(modball, collection):
    write_tree(collection, {"meta/runtime.yml": "plugin_routing:\n  modules:\n   steered: [\n"})
    assert "meta/runtime.yml:" in refusal(modball, "acme.tools.steered")


@pytest.mark.modules
def test_the_closure_holds_what_is_imported(modball, collection, bare_python):
    imports = (f"from {UTILS}.no_init.inner import N\nfrom {UTILS}.was import here\n"
               f"try:\n    import {UTILS}.absent\nexcept ImportError:\n    pass\n"
               f"'''\nimport {UTILS}.unused\n'''")
    write_tree(modball.cwd, {"library/mine.py": answering(imports, "[N, here.N]")})
    payload = pack(modball, "mine")
    assert result_of(bare_python, payload)["value"] == [2, 1]
    prefix = UTILS.replace(".", "/") + "/"
    assert [name[len(prefix):] for name in members(payload) if name.startswith(prefix)] == [
        "__init__.py", "no_init/__init__.py", "no_init/inner.py", "package/__init__.py",
        "package/part.py", "plain.py", "was/__init__.py", "was/here/__init__.py"]


def test_a_helper_that_left_ansible_is_found_in_its_collection(modball):
    write_tree(modball.cwd, {"library/mine.py": "from ansible.module_utils.ldap import gen_specs"})
    assert ("ansible_collections/community/general/plugins/module_utils/ldap.py"
            in members(pack(modball, "mine")))


@pytest.mark.parametrize("helper, message", [
    ("lost", "has moved to ansible_collections.other.place.plugins.module_utils.lost"),
    ("dead", "acme.tools.dead was removed in version 1.0.0"),
])
def test_a_helper_that_is_gone_is_explained(modball, collection, helper, message):
    write_tree(modball.cwd, {"library/mine.py": f"import {UTILS}.{helper}"})
    assert message in refusal(modball, "mine")


def test_action_plugins_are_found_by_file_and_by_route(collection, tmp_path):
    write_tree(collection, {"plugins/action/alone.py": ""})
    expected = {"ping": None, "copy": "ansible.builtin.copy", "shell": "ansible.builtin.shell",
                "acme.tools.steered": "acme.tools.wheel", "acme.tools.alone": "acme.tools.alone",
                "acme.tools.former": None}
    done = subprocess.run([tools.BUILD / "tests/corpus/pack_each", tools.ansible_root(),
                           tmp_path / "collections"], input="\n".join(expected), text=True,
                          stdout=subprocess.PIPE, check=True)
    assert [json.loads(line)["action"] for line in done.stdout.splitlines()] == [*expected.values()]


@pytest.mark.parametrize("prefix, launcher, env", [
    ("venv", "#!{}/bin/python\n", {"PATH": "links"}),
    ("a [long] way", "#!/bin/sh\n'''exec' \"{}/bin/python\" \"$0\" \"$@\"\n", {"PATH": "links"}),
    ("env", "", {"CONDA_PREFIX": "env"}),
    ("env", "", {"VIRTUAL_ENV": "env"}),
    ("env", "", {"PYTHONPATH": "env/lib/python3.12/site-packages"}),
    ("home/.local", "", {}),
    ("home/.local/share/pipx/venvs/ansible-core", "", {}),
])
def test_ansible_is_found_wherever_it_was_installed(modball, tmp_path, prefix, launcher, env):
    top = tmp_path / prefix
    write_tree(top, {"bin/ansible": launcher.format(top), "bin/python": "#!/bin/sh\ntouch started"})
    write_tree(top / "lib/python3.12/site-packages/ansible", {
        "release.py": "__version__ = '2.17.9'\n",
        "module_utils/basic.py": "_PY_MIN = (3, 7)\n",
        "module_utils/common/parameters.py": "PASS_VARS = {\n    'diff': ('_diff', False),\n}\n",
        "modules/ping.py": "import ansible.module_utils.basic\n"})
    (top / "bin/python").chmod(0o755)
    (tmp_path / "links").mkdir()
    (tmp_path / "links/ansible").symlink_to(top / "bin/ansible")
    modball.env.pop("MODBALL_ANSIBLE_ROOT", None)
    payload = pack(modball, "ping", env={"PATH": "", **env})
    facts = manifest(payload)
    assert (facts["ansible_version"], facts["python_min"]) == ("2.17.9", "3.7")
    assert members(payload)["args"] == b'{"ANSIBLE_MODULE_ARGS":{"_ansible_diff":false}}'
    assert not (tmp_path / "started").exists()


def test_modules_lists_each_name_once(modball, collection):
    write_tree(modball.cwd, {"library/mine.sh": ECHO, "library/mine.py": "", "library/a.md": ""})
    names = modball("modules").stdout.splitlines()
    assert names == sorted(set(names))
    assert {"ansible.builtin.ping", "community.general.ini_file"} < set(names)
    bare = modball("modules", "--json", "--ansible-root", "none",
                   env={"ANSIBLE_COLLECTIONS_PATH": "/nonexistent"})
    assert [event["name"] for event in bare.events] == [
        "acme.tools.deep.down", "acme.tools.steered", "ansible.legacy.mine"]
    assert "no Ansible was found" in bare.stderr


def test_modules_lists_the_native_ones_with_their_options(modball):
    found = {event["name"]: [option["name"] for option in event["options"]]
             for event in modball("modules", "--native", "--json").events}
    assert found["ping"] == ["data"]
    assert not [name for names in found.values() for name in names if name.startswith("_")]
    assert "str; default pong" in modball("modules", "--native").stdout
