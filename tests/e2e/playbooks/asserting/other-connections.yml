# A host whose connection is out of scope still takes the tasks that contact no host.
- hosts: near
  gather_facts: false
  vars: {ansible_connection: winrm}
  tasks:
    - set_fact: {side: window}
    - include_vars: parts/shape.yml
    - {debug: {var: side}, when: ansible_port | default(5986) == 5986}
    - assert: {that: [side == 'window', shape.corners == 4, ansible_connection == 'winrm']}
    - {set_fact: {address: "{{ ansible_host }}"}, when: ansible_host is defined}
    - assert: {that: address == inventory_hostname}
