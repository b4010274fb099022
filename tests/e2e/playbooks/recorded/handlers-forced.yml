- hosts: a,b
  gather_facts: false
  force_handlers: true
  tasks:
    - {name: change, debug: {}, changed_when: true, notify: h}
    - {name: breaks, debug: {}, failed_when: on_a}
  post_tasks:
    - {name: post, debug: {}}
  handlers:
    - {name: h, debug: {}}
