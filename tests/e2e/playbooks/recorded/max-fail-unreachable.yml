- hosts: a,b,c
  gather_facts: false
  max_fail_percentage: 0
  tasks:
    - {name: lost, reply: {unreachable: "{{ on_a }}"}}
    - {name: after, debug: {}}
