- hosts: near,localhost
  gather_facts: false
  tasks:
    - {fail: {}, when: inventory_hostname == 'near'}
    - meta: clear_host_errors
    - set_fact: {went_on: true}
- hosts: near
  gather_facts: false
  tasks:
    - assert: {that: [went_on is undefined, hostvars.localhost.went_on]}
