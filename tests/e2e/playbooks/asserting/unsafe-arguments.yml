# oracle: 2.20
# !unsafe holds for every argument that is written as text.
- hosts: near
  gather_facts: false
  vars: {typed: !unsafe '{{ 1 + 1 }}'}
  tasks:
    - shell: !unsafe echo '{{ 1 + 1 }}'
      register: bare
    - debug: !unsafe msg='{{ 1 + 1 }}'
      register: pair
    - action: !unsafe shell echo '{{ 1 + 1 }}'
      register: action
    - action: {module: !unsafe "shell echo '{{ 1 + 1 }}'"}
      register: mapping
    - assert:
        that: [bare.stdout == typed, pair.msg == typed, action.stdout == typed, mapping.stdout == typed]
