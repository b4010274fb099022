- hosts: a,b,c
  gather_facts: false
  tasks:
    - {name: change, debug: {}, changed_when: true, notify: [first, second]}
    - {name: breaks, debug: {}, failed_when: on_a}
  post_tasks:
    - {name: post, debug: {}}
  handlers:
    - {name: first, debug: {}, failed_when: on_b}
    - {name: second, debug: {}}
