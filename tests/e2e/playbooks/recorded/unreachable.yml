- hosts: a,b,c
  gather_facts: false
  tasks:
    - {name: ignored, reply: {unreachable: "{{ on_a }}"}, ignore_unreachable: true}
    - block:
        - {name: lost, reply: {unreachable: "{{ on_b }}"}, ignore_errors: true}
      rescue:
        - {name: no rescue, debug: {}}
      always:
        - {name: always, debug: {}}
    - {name: breaks, fail: {}, when: on_c}
- hosts: a,b,c
  gather_facts: false
  tasks:
    - {name: show who is left, debug: {msg: ["{{ ansible_play_hosts }}", "{{ ansible_play_hosts_all }}"]}}
