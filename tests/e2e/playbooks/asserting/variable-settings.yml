# env: ANSIBLE_HASH_BEHAVIOUR=merge ANSIBLE_PRIVATE_ROLE_VARS=true ANSIBLE_PLAYBOOK_VARS_ROOT=all
# flags: -e '{"shape": {"more": {"first": 1}}}' -e '{"shape": {"more": {"second": 2}}}'
- hosts: localhost
  gather_facts: false
  vars: {shape: {name: "{{ 'squ' ~ 'are' }}", corners: 0}, size: 1}
  roles: [sized]
  tasks:
    - include_vars: parts/shape.yml
    - {command: "printf 'x\\173\\173 1 }}'", register: said}
    - set_fact: {shape: {said: "{{ said.stdout }}"}}
    - import_tasks: parts/look.yml
    - assert:
        that:
          - shape.name == 'square' and shape.corners == 4
          - "shape.more == {'colour': 'red', 'first': 1, 'second': 2}"
          - shape.said | length == 8
          - of_role is undefined
          - seen_beside and beside_the_file is undefined
