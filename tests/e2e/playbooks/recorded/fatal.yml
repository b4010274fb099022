- hosts: a,b,c
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - {name: ignored, fail: {}, when: on_a, ignore_errors: true}
    - block:
        - {name: breaks, debug: {}, failed_when: on_b}
        - {name: never, debug: {}}
      always:
        - {name: always, debug: {}}
    - {name: never either, debug: {}}
- hosts: d
  gather_facts: false
  tasks:
    - {name: next play, debug: {}}
