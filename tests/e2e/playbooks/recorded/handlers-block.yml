- hosts: a,b
  gather_facts: false
  tasks:
    - {name: change, debug: {}, changed_when: true, notify: [in a block, stop]}
    - block:
        - {name: breaks, fail: {}, when: on_b}
      rescue:
        - meta: flush_handlers
    - {name: after, debug: {}}
  post_tasks:
    - {name: post, debug: {}}
  handlers:
    - block:
        - {name: in a block, debug: {}}
        - {name: beside it, debug: {}}
      when: on_a
    - {name: stop, meta: end_host, when: on_a}
