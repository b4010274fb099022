# flags: -C
- hosts: a
  gather_facts: false
  tasks:
    - {name: held back, command: "true"}
    - {name: forced, command: "true", check_mode: false}
    - {name: show, debug: {msg: "{{ ansible_check_mode }}"}}
