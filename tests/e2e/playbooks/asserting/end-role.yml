# oracle: 2.20
- hosts: localhost
  gather_facts: false
  roles: [short]
  tasks:
    - assert: {that: true}
