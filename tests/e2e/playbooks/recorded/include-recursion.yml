- hosts: a
  gather_facts: false
  vars: {left: 3}
  tasks:
    - include_tasks: tasks/countdown.yml
