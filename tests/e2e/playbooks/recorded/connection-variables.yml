- hosts: a
  gather_facts: false
  tasks:
    - {name: show host, debug: {msg: "{{ ansible_host }}"}}
    - {name: show delegated, debug: {msg: "{{ ansible_host }}"}, delegate_to: b}
    - {name: version, debug: {msg: "{{ ansible_version.full }} {{ ansible_version.minor }}"}}
    - {name: python, debug: {msg: "{{ ansible_playbook_python }}"}}
- hosts: a
  gather_facts: false
  vars:
    login: "{{ ansible_user | default('nobody') }}@{{ ansible_host }}:{{ ansible_port | default(0) }}"
  tasks:
    - {name: show none, debug: {msg: "{{ login }}"}}
    - {name: show keywords, debug: {msg: "{{ login }}"}, remote_user: ann, port: 2200}
    - {name: condition, debug: {}, remote_user: ann, when: ansible_user == 'ann'}
    - {name: show address, debug: {msg: "{{ login }}"}, delegate_to: d, remote_user: ann}
    - {name: show own, debug: {msg: "{{ login }}"}, delegate_to: d, vars: {ansible_user: bob}}
    - {name: show implicit, debug: {msg: "{{ login }}"}, delegate_to: localhost, remote_user: ann}
