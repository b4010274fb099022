- hosts: a,b
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - {name: lost, reply: {unreachable: "{{ on_b }}"}}
    - {name: never, debug: {}}
