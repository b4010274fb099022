- hosts: all
  gather_facts: false
  max_fail_percentage: 25
  tasks:
    - {name: a quarter is allowed, debug: {}, failed_when: on_a}
    - block: [{name: rescued do not count, debug: {}, failed_when: on_bc}]
      rescue: [{name: rescue, debug: {}}]
    - {name: half is not, debug: {}, failed_when: on_b}
    - {name: never, debug: {}}
- hosts: all
  gather_facts: false
  tasks:
    - {name: next play, debug: {}}
