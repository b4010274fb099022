- hosts: a
  gather_facts: false
  tasks:
    - {name: show host, debug: {msg: "{{ ansible_host }}"}}
    - {name: show delegated, debug: {msg: "{{ ansible_host }}"}, delegate_to: b}
    - {name: version, debug: {msg: "{{ ansible_version.full }} {{ ansible_version.minor }}"}}
    - {name: python, debug: {msg: "{{ ansible_playbook_python }}"}}
