- hosts: a,b
  gather_facts: false
  pre_tasks:
    - {name: pre, debug: {}, changed_when: true, notify: second}
  tasks:
    - {name: unchanged, debug: {}, notify: unused}
    - {name: one, debug: {}, changed_when: true, notify: [second, first]}
    - {name: two, debug: {}, changed_when: on_a, notify: [first, third]}
  post_tasks:
    - {name: post, debug: {}, changed_when: on_b, notify: first}
  handlers:
    - {name: first, debug: {}}
    - {name: second, debug: {}}
    - {name: third, debug: {}, when: on_b}
    - {name: unused, debug: {}}
