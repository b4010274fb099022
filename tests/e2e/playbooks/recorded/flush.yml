- hosts: a,b
  gather_facts: false
  tasks:
    - block:
        - {name: change, debug: {}, changed_when: true}
      notify: h
    - {name: flush on a, meta: flush_handlers, when: on_a}
    - {name: between, debug: {}}
    - {name: change again, debug: {}, changed_when: true, notify: h}
  handlers:
    - {name: h, debug: {}}
