- hosts: a
  gather_facts: false
  pre_tasks:
    - {name: show before, debug: {msg: "{{ colour }} {{ shape }}"}}
  roles: [app, db, app, again, again]
  tasks:
    - {name: show after, debug: {msg: "{{ colour }} {{ size }}"}}
