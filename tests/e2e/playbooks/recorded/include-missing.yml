- hosts: a,b
  gather_facts: false
  vars: {word: here}
  tasks:
    - {name: include, include_tasks: "tasks/{{ name_of }}.yml", vars: {name_of: "{{ inventory_hostname }}"}, when: on_b}
    - {name: after, debug: {}}
