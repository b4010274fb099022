- hosts: a,b
  gather_facts: false
  roles:
    - {role: base, when: on_a}
  tasks:
    - block:
        - {name: include, include_role: {name: strict}, when: on_b}
        - {name: once, include_role: {name: base, allow_duplicates: false}, loop: [1, 2]}
      rescue:
        - {name: rescued, debug: {}}
