- hosts: a,b
  gather_facts: false
  tasks:
    - {name: change, debug: {}, changed_when: true, notify: h}
    - block:
        - {name: end, meta: end_host, when: on_a}
      always:
        - {name: always, debug: {}}
    - {name: show who is left, debug: {msg: "{{ ansible_play_hosts }}"}}
  handlers:
    - {name: h, debug: {}}
- hosts: a,b
  gather_facts: false
  tasks:
    - {name: next play, debug: {}}
