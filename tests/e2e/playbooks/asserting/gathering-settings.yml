# oracle: 2.14
# env: 'ANSIBLE_GATHER_SUBSET=!all, !min, user' ANSIBLE_GATHER_TIMEOUT=60 ANSIBLE_FACT_PATH=parts/facts
- hosts: near
  tasks:
    - assert:
        that:
          - ansible_facts.user_id is defined and ansible_facts.env is undefined
- hosts: near
  gather_subset: ['!all', '!min', local]
  tasks:
    - assert: {that: ansible_local.rack.row == 7}
