- hosts: a,b,c
  gather_facts: false
  tasks:
    - block:
        - {name: breaks, fail: {}, when: on_bc}
      rescue:
        - {name: breaks again, fail: {}, when: on_c}
        - {name: rest of rescue, debug: {}}
      always:
        - {name: show always, debug: {msg: "{{ ansible_play_hosts }}"}}
        - {name: always breaks, fail: {}, when: on_c}
        - {name: rest of always, debug: {}}
    - {name: after, debug: {}}
