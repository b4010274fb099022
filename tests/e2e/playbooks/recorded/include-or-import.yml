- hosts: a
  gather_facts: false
  tasks:
    - {name: set, set_fact: {go: true, word: fact}}
    - {name: import, import_tasks: tasks/flips.yml, when: go}
    - {name: set again, set_fact: {go: true}}
    - {name: include, include_tasks: tasks/flips.yml, when: go}
    - {import_tasks: tasks/one.yml, vars: {word: import var}}
    - {include_tasks: tasks/one.yml, vars: {word: include param}}
