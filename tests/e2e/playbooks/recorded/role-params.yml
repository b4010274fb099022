- hosts: a,b
  gather_facts: false
  vars: {size: play var, shape: play var}
  roles:
    - {role: app, size: param, when: on_a}
    - {role: app, vars: {shape: vars keyword}}
  tasks:
    - {name: show after, debug: {msg: "{{ size }} {{ shape }}"}}
- hosts: a
  gather_facts: false
  pre_tasks:
    - {name: set, set_fact: {size: fact, shape: fact}}
  roles:
    - {role: app, size: param, vars: {shape: vars keyword}}
