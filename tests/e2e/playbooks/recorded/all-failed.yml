- hosts: a,b
  gather_facts: false
  tasks:
    - {name: breaks, fail: {}}
- hosts: c
  gather_facts: false
  tasks:
    - {name: next play, debug: {}}
