# Connection variables can be read under all their names, also in a condition.
- hosts: far
  gather_facts: false
  tasks:
    - set_fact:
        login: "{{ ansible_ssh_user }}:{{ ansible_ssh_pass }}@{{ ansible_host }}:{{ ansible_ssh_port }}"
        more: "{{ ansible_ssh_private_key_file }} {{ ansible_ssh_timeout }} {{ ansible_timeout }}"
        fixed: "{{ ansible_shell_executable }} {{ ansible_pipelining }}"
    - assert:
        that: [login == 'deploy:word@192.0.2.1:2222', more == '/key 10 10', fixed == '/bin/sh False']
    - {fail: {}, when: ansible_ssh_port | default(22) != 2222}
