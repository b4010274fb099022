- hosts: a,b
  gather_facts: false
  tasks:
    - {name: ignored, fail: {}, ignore_errors: true}
    - {name: ignored change, debug: {}, changed_when: true, failed_when: true, ignore_errors: true, notify: h}
    - block:
        - {name: inherited, fail: {}}
        - {name: by variable, fail: {}, ignore_errors: "{{ on_a }}"}
      ignore_errors: true
    - {name: last, debug: {}}
  handlers:
    - {name: h, debug: {}}
