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
- hosts: near,localhost
  gather_facts: false
  tasks:
    - block:
        - block: [{fail: {}, when: inventory_hostname == 'near'}]
          any_errors_fatal: true
      always:
        - meta: clear_host_errors
        - set_fact: {in_always: true}
    - set_fact: {after_always: true}
- hosts: near,localhost
  gather_facts: false
  tasks:
    - assert: {that: [in_always, after_always]}
    - {assert: {that: ansible_play_hosts | length == 2}, register: both}
    - {fail: {}, when: hostvars.near.both is undefined}
