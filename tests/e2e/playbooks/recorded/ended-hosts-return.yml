- hosts: all
  gather_facts: false
  serial: 2
  tasks:
    - {name: show hosts, debug: {msg: "{{ ansible_play_hosts }}"}}
    - {name: end, meta: end_host, when: on_a}
