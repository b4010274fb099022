- hosts: a
  gather_facts: false
  tasks:
    - block: [{name: undefined, debug: {msg: "{{ missing }}"}}]
      rescue: [{name: rescued 1, debug: {}}]
    - block: [{name: bad loop, debug: {}, loop: "{{ missing }}"}]
      rescue: [{name: rescued 2, debug: {}}]
    - block: [{name: bad include, include_tasks: "{{ missing }}"}]
      rescue: [{name: rescued 3, debug: {}}]
    - block: [{name: gave up, debug: {}, until: false, retries: 1, delay: 0}]
      rescue: [{name: rescued 4, debug: {}}]
    - block:
        - {name: change, debug: {}, changed_when: true, notify: bad handler}
        - meta: flush_handlers
      rescue: [{name: rescued 5, debug: {}}]
  handlers:
    - {name: bad handler, fail: {}}
