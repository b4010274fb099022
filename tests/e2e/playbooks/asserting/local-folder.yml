# A local task starts in the folder of its own playbook.
- hosts: near
  gather_facts: false
  tasks:
    - {command: pwd, register: here}
    - assert: {that: here.stdout == playbook_dir}
- import_playbook: sub/inner.yml
