- hosts: all
  gather_facts: false
  serial: 2
  tasks:
    - {name: breaks, debug: {}, failed_when: on_b, any_errors_fatal: true}
    - {name: never, debug: {}}
