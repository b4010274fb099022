- hosts: a
  gather_subset: ["!all"]
  tasks:
    - {name: show, debug: {msg: "{{ ansible_system }} {{ ansible_facts.system }}"}}
