"""The rules of ansible-core before 2.19: by default, on request, and not at all.

tests/unit/test_template.c holds single templates to outcomes recorded from 2.14.
"""

import pytest

from support import projects
from support.packing import write_tree
from support.tools import ansible_version, need

HEAD = "- hosts: localhost\n  gather_facts: false\n"

# Real Ansible passes this too.
OLDER = HEAD + """
  vars:
    n: 1
    nothing: null
    pair: "[{{ n }}, 2]"
    mixed: "{'a': {{ true | to_json }}, 'b': ({{ n }}, null)}"
    sum: "{{ n + 1 }}"
    same: "{{ n }}"
    still_nothing: "{{ nothing }}"
    json: "{{ pair | to_json }}"
    json_again: "{{ json }}"
    json_through_jinja: "{{ json_again | default('') }}"
    lookalike: "{{ '[1, 2]' }}"
    section: "[s{{ n }}]"
    partly: {good: 1, bad: "{{ absent }}"}
    test: n == 1
    sign: "<"
    hidden: !vault |
      VAULT
  tasks:
    - set_fact: tls=no kept="{{ pair | string }}" hit="{{ 'abc' | regex_search('z') }}" size=4
    - include_vars: late.yml
    - debug: {var: absent}
      register: shown
    - debug: {msg: "{{ absent | mandatory }}"}
      register: mandatory
      ignore_errors: true
    - debug: {msg: "{{ pair[5] }}"}
      register: index
      ignore_errors: true
    - set_fact: {handed_on: "{{ kept }}"}
    - assert:
        that:
          - pair == [1, 2] and mixed.a is true and mixed.b[1] is none and section == '[s1]'
          - sum == '2' and same == 1 and still_nothing is none and hit == ''
          - json == json_again == json_through_jinja == handed_on == '[1, 2]'
          - lookalike == [1, 2]
          - tls is false and size == '4'
          - partly is undefined and vars.sum is search('n . 1')
          - hostvars.localhost.urls[0] is search('not_yet') and hostvars.localhost.urls[1] == 'x1'
          - shown.absent is search('VARIABLE IS NOT DEFINED')
          - mandatory.msg is search("Mandatory variable 'absent'  not defined")
          - index.msg is search('object has no element 5')
          - lookup('template', 'macro.j2').k == 1
          - lookup('template', 'macro.j2', convert_data=false) == "{'k': 1}\\n"
          - lookup('template', 'block.j2') == 'True 11'
          - hidden is vault_encrypted and test is not vault_encrypted
          - "'{{ n }}' == '1'"
          - "{{ size }} > 3"
          - "{{ n }} {{ sign }} 3"
          - "{{ test }}"
          - "{% if n %}n{% else %}0{% endif %}"
          - sign
          - pair
    - assert: {that: "{{ tests }}"}
      vars: {tests: ["n == 1", "n == 2"]}
      register: second_fails
      failed_when: second_fails is not failed
    - fail:
      when: "{{ item }}"
      loop: [nothing, hit, "[]", "0"]
"""


@pytest.fixture
def play(modball, tmp_path):
    need(ansible_version() < (2, 19), "an ansible-core before 2.19")

    def run(text, *flags, env=None):
        write_tree(tmp_path, {
            "site.yml": text, "late.yml": "urls: ['{{ not_yet }}', 'x{{ 1 }}']\nurl: '{{ nor }}'",
            "templates/macro.j2": "{% macro m() %}{{ {'k': n} }}{% endmacro %}\n{{ m() }}\n",
            "templates/block.j2": "{% set b %}{{ n }}{% endset %}{{ b is string }} {{ b + b }}"})
        return modball("play", "site.yml", "--json", *flags, env=env)
    return run


@pytest.fixture
def ansible(modball, tmp_path):
    (tmp_path / "password").write_text("open")

    def run(program, *args):
        return projects.ansible(modball, program, *args, "--vault-pass-file", "password").stdout
    return run


def results(done):
    return [event["result"] for event in done.results]


def test_the_installed_rules_give_the_installed_values(play, ansible):
    vault = "\n      ".join(ansible("ansible-vault", "encrypt_string", "secret").split()[2:])
    done = play(OLDER.replace("VAULT\n", vault + "\n"), "--template-rules", "installed",
                "--vault-pass-file", "password")
    ansible("ansible-playbook", "site.yml")
    assert (done.status, done.stderr) == (0, ""), results(done)


def test_jinja2_native_is_part_of_the_installed_rules(play, ansible, tmp_path):
    (tmp_path / "ansible.cfg").write_text(
        "[defaults]\njinja2_native = true\n[modball]\ntemplate_rules = installed")
    done = play(HEAD + """
  tasks:
    - set_fact: {a: "1{{ 2 }}", b: "{{ 1 + 1 }}", c: "{{ 3 | string }}", d: "no", e: "{{ none }}"}
    - assert: {that: "[a, b, c, d, e] == [12, 2, '3', 'no', none]"}
""")
    ansible("ansible-playbook", "site.yml")
    assert done.status == 0, results(done)


DIFFERING = HEAD + """
  vars:
    n: 1
    pair: "[{% for i in [n, 2] %}'{{ i }}',{% endfor %}]"
    json: "{{ [n] | to_json }}"
  tasks:
    - set_fact:
        text: "{{ pair }}"
        null_: "{{ 'abc' | regex_search('z') }}"
        unconverted: ["{{ json }}", "[s{{ n }}]", "{{ n + 1 }}"]
      loop: [1, 2]
    - set_fact: tls=no
    - debug: {msg: ["{{ text | length }}", "{{ [null_, tls] }}"]}
"""


def test_by_default_values_stay_and_each_place_is_warned_of_once(play):
    done = play(DIFFERING)
    assert results(done)[-1]["msg"] == [10, [None, "no"]], done
    wanted = [(6, "into a list"), (10, "into a list"), (11, "null into empty text"),
              (14, "into a boolean")]
    warnings = done.stderr.splitlines()
    assert len(warnings) == len(wanted), done.stderr
    for (line, words), warning in zip(wanted, warnings):
        assert f"site.yml:{line}: " in warning and words in warning
        assert "--template-rules installed" in warning


def test_the_rules_of_2_20_give_no_warning_and_no_leniency(play):
    done = play(DIFFERING + "    - assert: {that: n}", env={"MODBALL_TEMPLATE_RULES": "2.20"})
    assert done.stderr == "" and "not a boolean" in results(done)[-1]["msg"], done


def test_by_default_what_would_be_an_error_works(play):
    done = play(HEAD + """
  vars: {size: 4, word: something, empty: [], sign: ">"}
  tasks:
    - include_vars: late.yml
    - command: echo 5
      register: r
    - assert:
        that: [word, size, not empty, "{{ size }} {{ sign }} 3", "{{ r.stdout }} > {{ size }}", "",
               "hostvars.localhost.url | default(1) == 1"]
    - fail:
      when: empty
    - assert: {that: "{{ item }} is defined"}
      loop: [word]
    - debug: {msg: ["{{ hostvars.localhost.urls }}", "{{ hostvars.localhost | to_json }}"]}
    - debug: {msg: "{{ [hostvars.localhost.url | upper] }}"}
      ignore_errors: true
""")
    assert done.status == 0, results(done)
    (urls, everything), filtered = (result["msg"] for result in results(done)[-2:])
    assert urls == ["{{ not_yet }}", "x1"] and '"url": "{{ nor }}"' in everything
    assert "'nor' is undefined" in filtered


def test_by_default_text_that_would_have_been_converted_is_no_condition(play):
    done = play(HEAD + """
  tasks:
    - {fail: , when: item, loop: ["no", "False", "[]", "{'a': 1}"]}
""")
    assert ["--template-rules installed" in item["msg"]
            for item in results(done)[0]["results"]] == [True] * 4, done


@pytest.mark.parametrize("flags", [[], ["--template-rules", "installed"]])
def test_a_hosts_text_is_never_pasted_into_a_condition(play, tmp_path, flags):
    (tmp_path / "text").write_text("lookup('pipe', 'touch ran') == ''")
    conditions = ["{{ r.stdout }}", "{{ via }} and true", "true and {{ r.stdout | trim }}",
                  "{{ hostvars.localhost.fact }}", "{{ lookup('file', 'text') }}", "{{ guarded }}",
                  "{% filter replace('x', fact) %}x{% endfilter %}", "{{ r.stdout_lines }} != []"]
    done = play(HEAD + """
  vars: {via: "{{ r.stdout }}", guarded: !unsafe "{{ 1 }}", lines: "{{ q('file', 'text') }}"}
  ignore_errors: true
  tasks:
    - {command: cat text, register: r}
    - set_fact: {fact: "{{ r.stdout }}"}
    - assert: {that: "{{ lines }}"}
""" + "".join(f'    - {{debug: , when: "{condition}"}}\n' for condition in conditions), *flags)
    assert ["never evaluated" in result["msg"] for result in results(done)[2:]] == [True] * 9, done
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("text, is_rescued", [
    (None, True), ("a: mapping", True), ("- debug: [", False), ("- no_such_module:", False)])
def test_an_included_file_that_is_wrongly_written_ends_the_run(play, tmp_path, text, is_rescued):
    if text:
        write_tree(tmp_path, {"part.yml": text})
    done = play(HEAD + "  tasks: [{block: [include_tasks: part.yml], rescue: [debug: ]}]",
                "--template-rules", "installed")
    assert (done.status, "Hello world" in done.stdout) == (int(not is_rescued), is_rescued), done
    assert is_rescued or "part.yml:" in done.stderr.partition("The error appears to be in")[2]


def test_blocks_nest_among_handlers_only_by_our_rules(play):
    text = HEAD + "  handlers: [block: [block: [debug: ]]]"
    assert play(text).status == 0
    done = play(text, "--template-rules", "installed")
    assert done.status == 1 and "ERROR! Using a block as a handler is not supported" in done.stderr


def test_a_connection_flag_that_no_host_uses_is_only_warned_of(play, tmp_path):
    write_tree(tmp_path, {"hosts": "near ansible_connection=local\nfar"})
    done = play("- {hosts: all, gather_facts: false, tasks: [raw: id]}", "-i", "hosts", "-c",
                "winrm", "--template-rules", "installed")
    assert {event["host"]: event["status"] for event in done.results} == {
        "near": "changed", "far": "failed"}, done
    assert "--connection: the connection 'winrm'" in done.stderr
