"""modball under the names `ansible` and `ansible-playbook`, against the real ones."""
import shlex
import shutil
import signal

import pytest

from support import dropin, tools
from support.projects import write_files

PROJECT = {
    "hosts": "[web]\none ansible_connection=local",
    "roles/greet/tasks/main.yml": "- {name: Greet, debug: {msg: hello}, tags: [hi]}",
    "site.yml": """
        - name: First
          hosts: web
          gather_facts: false
          tags: [outer]
          roles: [greet]
          vars: {sum: "{{ 1 + 1 }}"}
          tasks:
            - debug: {msg: "{{ sum | type_debug }}"}
            - {name: Stop, fail: {msg: stopped}, tags: [b, a]}
        - {hosts: [web, localhost], gather_facts: false, tasks: [{name: Late, ping: {}}]}
        """,
    "broken.yml": "[a",
    "list.yml": "[a]",
    "locked.yml": "$ANSIBLE_VAULT;1.1;AES256\n"
                  + f"{'0' * 64}\n{'0' * 64}\n{'0' * 32}".encode().hex(),
    "locked_tasks.yml": "- {hosts: all, tasks: [{import_tasks: locked.yml}]}",
    "broken.cfg": "[defaults",
    "broken_vars/hosts": "one ansible_connection=local",
    "broken_vars/group_vars/all.yml": "[a",
    "broken_vars_file.yml": "- {hosts: localhost, gather_facts: false, vars_files: [broken.yml]}",
    "broken_include.yml":
        "- {hosts: localhost, gather_facts: false, tasks: [include_tasks: broken.yml]}",
    "undefined_hosts.yml": "- hosts: '{{ absent }}'",
    "no_role.yml": "- {hosts: all, roles: [absent]}",
    "no_tasks.yml": "- {hosts: all, tasks: [{import_tasks: absent.yml}]}",
    "no_plays.yml": "- import_playbook: absent.yml",
    "unknown.yml": "- {hosts: all, tasks: [{no_such_module: {}}]}",
}


@pytest.fixture
def both(modball):
    write_files(modball, PROJECT)
    return dropin.ours_and_theirs(modball)


@pytest.mark.modules
@pytest.mark.parametrize("line", [
    "ansible-playbook -i=hosts site.yml --scp-extra-args=-O --sftp-extra-args=-q",
    "ansible-playbook -i hosts site.yml --list-tasks --list-tags --list-hosts -l one",
    "ansible-playbook -i hosts site.yml --syntax",
    "ansible web -i hosts -m debug -a msg=hello",
    "ansible web -i hosts -o -m debug -a msg=hello",
])
def test_output_and_status_are_those_of_ansible(both, line):
    ours, theirs = (programs(*shlex.split(line)) for programs in both)
    if tools.ansible_version() >= (2, 19) and theirs.status:  # it also quotes the task's source
        for done in ours, theirs:
            done.stdout = done.stdout.split("TASK [Stop]")[0]
    assert theirs.stdout and (ours.status, ours.stdout) == (theirs.status, theirs.stdout)


# As ansible-core 2.14 ends.
@pytest.mark.parametrize("line, status", [
    ("ansible-playbook", 2),
    ("ansible-playbook site.yml --no-such-flag", 2),
    ("ansible-playbook absent.yml", 1),
    ("ansible-playbook no_role.yml", 1),
    ("ansible-playbook no_tasks.yml", 1),
    ("ansible-playbook no_plays.yml", 1),
    ("ansible-playbook locked.yml", 1),
    ("ansible-playbook locked_tasks.yml", 1),
    ("ansible-playbook broken.yml", 4),
    ("ansible-playbook unknown.yml", 4),
    ("ansible-playbook site.yml -i hosts -l nobody", 1),
    ("ansible localhost", 5),
    ("ansible localhost -m no_such_module", 2),
    ("ansible nobody -m ping", 0),
])
def test_exit_statuses(both, line, status):
    done = both[0](*line.split())
    assert done.status == status and done.stderr and not done.stdout


# As ansible-core 2.14 ends. Under its own name, modball gives 1 for each.
@pytest.mark.parametrize("line, status", [
    ("ansible-playbook site.yml -f 0", 2),
    ("ansible-playbook site.yml -T soon", 2),
    ("ansible localhost -m ping -B long", 2),
    ("ansible-playbook site.yml -e @absent.yml", 1),
    ("ansible-playbook site.yml -e @broken.yml", 4),
    ("ansible-playbook site.yml -e a='b", 4),
    ("ansible-playbook site.yml -e @list.yml", 5),
    ("ansible-playbook site.yml -e ./list.yml", 5),
    ("ansible-playbook site.yml -i hosts -l ~(", 1),
    ("ansible-playbook roles", 1),
    ("ansible-playbook broken_vars_file.yml", 4),
    ("ansible-playbook undefined_hosts.yml", 4),
    ("ansible localhost -m ping -a data='a", 4),
    ("ansible all -m ping -i broken_vars/hosts", 4),
    ("ansible site.yml", 5),
])
def test_bad_input_has_ansibles_status_only_under_its_names(modball, both, line, status):
    program, *words = line.split()
    assert both[0](program, *words).status == status
    assert modball("run" if program == "ansible" else "play", *words).status == 1


@pytest.mark.parametrize("env", [{"ANSIBLE_CONFIG": "broken.cfg"}, {"ANSIBLE_FORKS": "many"}])
def test_a_bad_setting_ends_with_5(modball, both, env):
    assert both[0]("ansible-playbook", "site.yml", env=env).status == 5
    assert both[0]("ansible", "--version", env=env).status == 5
    assert modball("play", "site.yml", env=env).status == 1


def test_a_wrongly_written_include_is_a_fault_of_syntax(both):
    status = both[0]("ansible-playbook", "broken_include.yml").status
    # By the newer rules it only fails its hosts.
    assert status == 4 or (status == 2 and tools.ansible_version() >= (2, 19))


def test_a_missing_inventory_only_brings_a_warning(modball, both):
    words = "localhost", "-i", "localhost", "-m", "debug"
    for programs in both:
        done = programs("ansible", *words)
        assert done.status == 0 and "localhost | SUCCESS" in done.stdout
        assert "inventory" in done.stderr
        assert programs("ansible", *words,
                        env={"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "1"}).status == 1
    assert modball("run", *words).status == 1


def test_a_missing_callback_is_no_fault_of_syntax(both):
    done = both[0]("ansible-playbook", "site.yml", env={"ANSIBLE_STDOUT_CALLBACK": "absent"})
    assert done.status == 1 and "absent" in done.stderr


def test_stray_words_among_variables_only_bring_a_warning(both):
    done = both[0]("ansible", "localhost", "-m", "debug", "-a", "var=a", "-e", "a=b hunter2",
                   "--json")
    assert done.status == 0 and done.result["a"] == "b"
    assert "quote a value that has spaces" in done.stderr and "hunter2" not in done.stderr


def test_an_interrupt_ends_with_99(both, tmp_path):
    process = both[0].start("ansible", "localhost", "-m", "raw", "-a",
                            f"touch {tmp_path}/began; sleep 600")
    tools.wait_until((tmp_path / "began").exists, "the task has begun")
    process.send_signal(signal.SIGINT)
    assert tools.Modball.finish(process).status == 99


@pytest.mark.modules
def test_version_has_the_lines_of_ansible_and_one_more(both):
    ours, theirs = (programs("ansible-playbook", "--version").stdout.splitlines()
                    for programs in both)
    assert ours.pop().startswith("  modball version = ")
    assert [line for line in ours if line not in theirs] == [
        f"  executable location = {shutil.which('ansible-playbook', path=both[0].env['PATH'])}"]
    assert len(ours) == len(theirs)


def test_the_ansible_behind_the_links_is_the_next_on_the_path(modball, tmp_path):
    """Here modball shares its prefix with an Ansible, as under /usr, and another comes first."""
    for prefix, version in ("usr", "2.15.1"), ("venv", "2.16.2"):
        package = tmp_path / prefix / "lib/python3.99/site-packages/ansible"
        package.mkdir(parents=True)
        (package / "module_utils").symlink_to(tools.ansible_root() / "ansible/module_utils")
        (package / "release.py").write_text(f"__version__ = '{version}'\n")
        (tmp_path / prefix / "bin").mkdir()
    (tmp_path / "venv/bin/ansible").write_text("#!/bin/sh\n")
    shutil.copy(tools.MODBALL, tmp_path / "usr/bin")
    (tmp_path / "links").mkdir()
    (tmp_path / "links/ansible").symlink_to("../usr/bin/modball")
    programs = dropin.Programs(modball, tmp_path / "links", tmp_path / "venv/bin")
    programs.env.pop("MODBALL_ANSIBLE_ROOT", None)
    done = programs("ansible", "localhost", "-m", "debug", "-a", "msg={{ansible_version.full}}",
                    "--json")
    assert done.result["msg"] == "2.16.2"


def test_chosen_template_rules_stand(both):
    done = both[0]("ansible-playbook", "-i", "hosts", "site.yml", "--json",
                   env={"MODBALL_TEMPLATE_RULES": "2.20"})
    assert done.results[1]["result"]["msg"] == "int"
