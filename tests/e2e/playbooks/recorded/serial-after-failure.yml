- hosts: all
  gather_facts: false
  tasks:
    - {name: breaks, debug: {}, failed_when: on_a}
- hosts: all
  gather_facts: false
  serial: 2
  tasks:
    - {name: show batch, debug: {msg: "{{ ansible_play_batch }}"}}
    - {name: breaks too, debug: {}, failed_when: on_b}
