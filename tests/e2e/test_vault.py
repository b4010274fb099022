"""Vault. Everything is encrypted by the installed ansible-vault, and Ansible is the oracle."""
import io
import json
import shutil
import tarfile
import textwrap

import pytest

from support import tools
from support.packing import write_tree
from support.projects import ansible
from support.terminal import Terminal


def archive():
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as tar:
        member = tarfile.TarInfo("unpacked")
        member.size = 4
        tar.addfile(member, io.BytesIO(b"tar\n"))
    return data.getvalue()


PASSWORDS = {"default": "pässword one", "prod": "password two"}
PLAINTEXTS = {
    "default": {
        "hosts": "[web]\na from_inventory=1 ansible_connection=local\n",
        "more.yml": "web: {vars: {from_yaml_inventory: 2}}\n",
        "group_vars/web/vault.yml": "from_group_vars: '{{ from_inventory + 2 }}'\n",
        "vars.yml": "\ufefffrom_vars_files: 5\r\n",
        "extra.yml": "from_extra_vars: 7\n",
        "tasks.yml": "- set_fact: {from_tasks: 8}\n",
        "roles/r/defaults/main.yml": "from_role: 9\n",
        "imported.yml": "- {hosts: a, gather_facts: false, tasks: [set_fact: {from_play: 10}]}\n",
        "empty.yml": "",
        "files/binary": bytes(range(256)) * 1100,
        "files/tree/deep/secret": "in a tree\n",
        "files/archive.tar": archive(),
        "files/script": "#!/usr/bin/env python3\nimport sys; print('script', sys.argv[1])\n",
        "files/text": "t\u00e9xt {{ not_a_template }}\n",
        "templates/plain.j2": "{{ inventory_hostname }} {{ word }}\n",
        "templates/jinja.j2": "{% for c in word %}{{ c | upper }}{% endfor %}\n",
        "values/word": "sesame",
        "values/number": "010\n",
        "values/braces": "{{ 1 + 1 }}",
        "locked-password": PASSWORDS["prod"] + "\n",
    },
    "prod": {
        "host_vars/a.yml": "from_host_vars: 4\n",
        "included.yml": "from_include_vars: 6\n",
        "prod.yml": "which: production\n",
    },
}
UNLOCK = ["--vault-password-file", "default.txt", "--vault-id", "prod@prod.txt"]


@pytest.fixture(scope="session")
def encrypted(tmp_path_factory, controller_cache):
    folder = tmp_path_factory.mktemp("vault")
    for label, files in PLAINTEXTS.items():
        write_tree(folder, {**files, f"{label}.txt": f" {PASSWORDS[label]} \r\n"})
        ansible(tools.Modball(folder, controller_cache), "ansible-vault", "encrypt", "--vault-id",
                f"{label}@{label}.txt", *files)
    return folder


@pytest.fixture
def site(modball, encrypted):
    shutil.copytree(encrypted, modball.cwd, dirs_exist_ok=True)
    return modball.cwd


def write_script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o700)


WHICH = ["run", "localhost", "-m", "debug", "-a", "msg={{ which }}", "-e", "@prod.yml", "--json"]


def test_every_kind_of_file_may_be_a_vault(modball, site):
    names = ("inventory yaml_inventory group_vars host_vars vars_files include_vars extra_vars "
             "tasks role play").split()
    (site / "site.yml").write_text("""
- import_playbook: imported.yml
- hosts: web
  gather_facts: false
  vars_files: [vars.yml, empty.yml]
  roles: [r]
  tasks:
    - include_vars: included.yml
    - include_tasks: tasks.yml
    - copy: {dest: "{{ playbook_dir }}/out", content: "%s"}
""" % " ".join("{{ from_%s }}" % name for name in names))
    words = ["site.yml", "-i", "hosts", "-i", "more.yml", "-e", "@extra.yml", *UNLOCK]
    done = modball("play", *words)
    assert (done.status, done.stderr) == (0, ""), done
    assert (site / "out").read_text() == "1 2 3 4 5 6 7 8 9 10"


def test_each_source_of_a_password(modball, site):
    write_script(site / "script", "echo 'password two'")
    write_script(site / "keyring-client.sh", '[ "$*" = "--vault-id prod" ] && echo "password two"')
    write_tree(site, {"conf/ansible.cfg": "[defaults]\nvault_password_file = ../prod.txt\n"})
    for flags, env in [
        (["--vault-password-file", "prod.txt"], {}),
        (["--vault-pass-file", "default.txt", "--vault-pass-file", "script"], {}),
        (["--vault-id", "prod.txt"], {}),
        (["--vault-id", "other@script"], {}),
        (["--vault-id", "prod@keyring-client.sh"], {}),
        (["--vault-id", "default.txt", "--vault-id", "locked-password"], {}),
        (["--vault-password-file", "/dev/stdin"], {}),
        (["-J"], {}), (["--ask-vault-password"], {}), (["--vault-id", "prod@prompt"], {}),
        ([], {"ANSIBLE_ASK_VAULT_PASS": "1"}),
        ([], {"ANSIBLE_CONFIG": "conf"}),
        ([], {"ANSIBLE_VAULT_PASSWORD_FILE": "~/../prod.txt"}),
        ([], {"ANSIBLE_VAULT_IDENTITY_LIST": "a@default.txt, b@$HOME/../prod.txt"}),
        ([], {"ANSIBLE_VAULT_PASSWORD_FILE": "keyring-client.sh", "ANSIBLE_VAULT_IDENTITY": "prod",
              "ANSIBLE_VAULT_ID_MATCH": "1"}),
    ]:
        done = modball(*WHICH, *flags, env=env, input="password two\n")
        assert (done.status, done.stderr) == (0, ""), (flags, env, done)
        assert done.result["msg"] == "production"


def test_prompts_name_their_id_and_show_no_password(modball, site):
    with Terminal(modball, *WHICH, "--vault-id", "prod@prompt", "--ask-vault-pass") as terminal:
        terminal.answer("Vault password (prod): ", "password two")
        terminal.answer("Vault password: ", "unneeded")
        assert terminal.finish().result["msg"] == "production"
        assert "two" not in terminal.shown and terminal.echoes


def test_a_wrong_or_missing_password_is_explained(modball, site):
    write_script(site / "fails", "exit 2")
    (site / "blank").write_text(" \n")
    for flags, env, message in [
        ([], {}, "prod.yml: Attempting to decrypt but no vault secrets found; give --ask-vault"),
        (["--vault-id", "default.txt"], {}, "could decrypt); its vault id is prod"),
        (["--vault-id", "dev@prod.txt"], {"ANSIBLE_VAULT_ID_MATCH": "1"}, "vault_id_match is set"),
        (["--vault-id", "absent"], {}, "no vault password from absent: cannot open"),
        (["--vault-id", "fails"], {}, "fails exited with status 2"),
        (["--vault-id", "blank"], {}, "from blank: it is empty"),
        (["-J"], {}, 'no answer to "Vault password"'),
    ]:
        done = modball(*WHICH, *flags, env=env)
        assert (done.status, done.stdout) == (1, "") and message in done.stderr, (flags, done)
        assert "ssword one" not in done.stderr and "ssword two" not in done.stderr


def test_a_source_that_is_not_needed_may_fail(modball, site):
    done = modball(*WHICH, "--vault-id", "absent", "--vault-id", "prod.txt")
    assert done.status == 0 and "no vault password from absent" in done.stderr, done
    done = modball("run", "localhost", "-m", "debug", env={"ANSIBLE_VAULT_PASSWORD_FILE": "absent"})
    assert done.status == 0 and "no vault password from absent" in done.stderr, done


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_password_file_opens_a_vault_with_or_without_its_byte_order_mark(modball, site, encoding):
    (site / "prod.txt").write_bytes("password two\r\n".encode(encoding))
    assert modball(*WHICH, *UNLOCK).result["msg"] == "production"
    (site / "prod.yml").write_text("which: marked\n")
    ansible(modball, "ansible-vault", "encrypt", "--vault-id", "prod@prod.txt", "prod.yml")
    assert modball(*WHICH, *UNLOCK).result["msg"] == "marked"


def test_a_vault_as_people_save_it_opens_and_a_damaged_one_says_so(modball, site):
    text = (site / "prod.yml").read_text()
    header, body = text.split("\n", 1)
    digit = body.rstrip()[-1]
    for saved in [text.replace("\n", "\r\n").encode(), text.encode("utf-8-sig"),
                  text.encode("utf-16"), text.rstrip().encode(),
                  text.replace("\n", " \n").encode()]:
        (site / "prod.yml").write_bytes(saved)
        assert modball(*WHICH, *UNLOCK).result["msg"] == "production", saved
    for saved, message in [
        (header, "a part of it is missing"),
        (text[:-21], "a part of it is missing"),
        (f"{header}\n<<<<<<< HEAD\n{body}", "must be pairs of hex digits"),
        (text.replace("AES256", "ROT13"), "the cipher 'ROT13' is unknown"),
        (f"$ANSIBLE_VAULT;1.1\n{body}", "its first line must be like"),
        (text.rstrip()[:-1] + ("1" if digit != "1" else "2"), "Decryption failed"),
    ]:
        (site / "prod.yml").write_text(saved)
        done = modball(*WHICH, *UNLOCK)
        assert done.status == 1 and "prod.yml: " in done.stderr and message in done.stderr, done


def inline(site, name):
    return "!vault |\n" + textwrap.indent((site / name).read_text(), " " * 12)


def test_values_and_sources_give_what_they_give_in_ansible(modball, site, runner):
    """`locked` has a password that the run lacks, so it must never be decrypted."""
    write_tree(site, {"files/tree/plain": "beside it\n", "group_vars/all.yml": f"""
word: &word {inline(site, "values/word")}
nested:
  number: {inline(site, "values/number")}
  list: [*word]
  locked: {inline(site, "prod.yml")}
indirect: "<{{{{ word }}}}>"
""", "site.yml": f"""
- hosts: localhost
  gather_facts: false
  vars:
    braces: {inline(site, "values/braces")}
  tasks:
    - copy:
        dest: "{{{{ out }}}}/argument"
        content: {inline(site, "values/word")}
""" + """
    - copy: {src: "{{ item }}", dest: "{{ out }}/"}
      loop: [binary, tree]
    - copy: {src: text, dest: "{{ out }}/as-it-is", decrypt: false}
    - template: {src: "{{ item }}", dest: "{{ out }}/"}
      loop: [plain.j2, jinja.j2]
    - copy: {src: binary, dest: "{{ out }}/binary"}
      register: again
    - copy: {dest: "{{ out }}/values", content: "{{ values | join('|') }}"}
      vars:
        values: ["{{ word }}", "{{ indirect | upper }}", "{{ nested.number }}",
                 "{{ again.changed }}",
                 "{{ nested.list[0] | length }}", "{{ hostvars.localhost.word == 'sesame' }}",
                 "{{ nested.keys() | sort | join }}", "{{ braces | replace('{', '(') }}",
                 "{{ lookup('file', 'text') | replace('{', '(') }}",
                 "{{ lookup('template', 'jinja.j2') }}"]
"""})
    for name in ("ours", "theirs"):
        (site / name).mkdir()
    words = ["site.yml", "--vault-id", "default.txt", "-e"]
    done = modball("play", *words, f"out={site}/ours", "--interpreter", runner)
    assert (done.status, done.stderr) == (0, ""), done
    ours = contents(site / "ours")
    assert ours["binary"] == PLAINTEXTS["default"]["files/binary"] and len(ours) == 8
    assert ours["values"].decode() == ("sesame|<SESAME>|010\n|False|6|True|listlockednumber|"
                                       "(( 1 + 1 }}|t\u00e9xt (( not_a_template }}|SESAME\n")
    if runner == "stub":
        ansible(modball, "ansible-playbook", *words, f"out={site}/theirs")
        assert ours == contents(site / "theirs")


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


def test_no_plaintext_is_written_on_the_controller(modball, site, sshd, runner):
    """With a limit of 0 on the size of files, writing one would kill modball."""
    (site / "site.yml").write_text(f"""
- hosts: all
  gather_facts: false
  tasks:
    - copy: {{src: binary, dest: {site}/copied}}
    - template: {{src: plain.j2, dest: {site}/rendered}}
      vars: {{word: x}}
    - unarchive: {{src: archive.tar, dest: {site}}}
    - script: script one
""")
    done = modball("play", "site.yml", *sshd.flags, *UNLOCK, "--json", "--interpreter", runner,
                   env={"XDG_CACHE_HOME": "/dev/null/none"},
                   prefix=["sh", "-c", 'ulimit -f 0 && exec "$@"', "sh"])
    assert done.status == 0 and done.results[-1]["result"]["stdout"] == "script one\n", done
    assert (site / "copied").read_bytes() == PLAINTEXTS["default"]["files/binary"]
    assert (site / "unpacked").read_text() == "tar\n" and (site / "rendered").read_text()[-2] == "x"


def test_a_value_that_cannot_be_decrypted_fails_only_the_task_that_uses_it(modball, site):
    write_tree(site, {"group_vars/all.yml": f"""
secret: &secret {inline(site, "prod.yml")}
joined: {inline(site, "prod.yml").replace("|", ">")}
""", "site.yml": """
- hosts: localhost
  gather_facts: false
  ignore_errors: true
  tasks:
    - debug: msg={{ secret }}
    - debug: msg={{ secret | default('x') | upper }}
    - debug: var=secret
    - {ping: , become: true, become_user: nobody, vars: {ansible_become_password: "{{ secret }}"}}
    - debug: msg={{ joined }}
    - copy: src=tree dest=tree
    - debug: msg=unaffected
"""})
    done = modball("play", "site.yml", "--json")
    *uses, joined, copy, last = [event["result"]["msg"] for event in done.results]
    assert ["all.yml:2: Attempting to decrypt" in message for message in uses] == [True] * 4, done
    assert "its lines have been joined" in joined and "deep/secret: Attempting to" in copy
    assert last == "unaffected" and not (site / "tree").exists()


def test_include_vars_does_not_show_what_a_vault_held(modball, site):
    (site / "site.yml").write_text("""
- hosts: localhost
  gather_facts: false
  tasks:
    - {include_vars: prod.yml, register: r}
    - {include_vars: "{{ item }}", loop: [prod.yml]}
    - assert: {that: r.ansible_facts.which | length == 10}
""")
    for flag in ("--json", "-vvvv"):
        done = modball("play", "site.yml", *UNLOCK, flag)
        assert done.status == 0 and "production" not in done.stdout + done.stderr, done


def test_a_script_may_give_a_vault_value_and_a_host_may_not(modball, site):
    """A host that has seen a vault must not be able to get it decrypted."""
    vault = (site / "values/word").read_text()
    mark = b"\xff\xc0\xf9\xfe\xc1\xfb\xf5\xfd\xf7\xfa".decode(errors="surrogateescape")
    (site / "list").write_text(json.dumps({"_meta": {"hostvars": {}}, "g": {
        "hosts": ["a"], "vars": {"word": {"__ansible_vault": vault}}}}))
    (site / "reply").write_text(json.dumps({"ansible_facts": {
        "tagged": {"__ansible_vault": vault}, "marked": f"{vault}\0x\0{mark}$\0{mark}!"}}))
    write_script(site / "inventory", "cat list")
    write_tree(site, {"library/reply": f"#!/bin/sh\n# WANT_JSON\ncat {site}/reply\n",
                      "site.yml": """
- hosts: a
  gather_facts: false
  vars: {both: ["{{ tagged }}", "{{ marked }}"]}
  tasks:
    - reply:
    - debug: {msg: ["{{ both }}", "{{ both | list }}", "{{ marked }}"]}
    - debug: var=word
"""})
    done = modball("play", "site.yml", "-i", "inventory", "-c", "local", "--json", *UNLOCK)
    assert done.results[-1]["result"]["word"] == "sesame" and done.stdout.count("sesame") == 1, done
