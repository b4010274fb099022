- hosts: far
  gather_facts: false
  tasks:
    - {command: pwd, delegate_to: localhost, register: here}
    - {stat: path=inner.yml, delegate_to: localhost, register: beside}
    - assert: {that: [here.stdout == playbook_dir, playbook_dir is search('/sub$'), beside.stat.exists]}
