- hosts: all
  gather_facts: false
  serial: 1
  tasks:
    - {name: breaks, debug: {}, failed_when: on_b}
