- hosts: a
  gather_facts: false
  vars: {word: handler}
  tasks:
    - {name: start, debug: {}, changed_when: true, notify: middle}
  post_tasks:
    - {name: post, debug: {}}
  handlers:
    - {name: earlier, debug: {}}
    - {name: middle, debug: {}, changed_when: true, notify: [earlier, later, several]}
    - {name: later, debug: {}}
    - {name: several, include_tasks: tasks/one.yml}
