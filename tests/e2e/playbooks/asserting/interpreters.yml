# env: ANSIBLE_PYTHON_INTERPRETER=auto_silent
- hosts: localhost
  gather_facts: false
  vars: {venv: "{{ lookup('env', 'HOME') }}/venv"}
  tasks:
    - {whose_python: {}, register: own}
    - command: /usr/bin/python3 -m venv --without-pip {{ venv }}
    - {pinned_python: {}, vars: {ansible_python_interpreter: "{{ venv }}/bin/python"}, register: pinned}
    - {pinned_python: {}, vars: {ansible_python3_interpreter: "{{ venv }}/bin/python3"}, register: named}
    - assert:
        that:
          - own.executable == ansible_playbook_python
          - ansible_python_interpreter == ansible_playbook_python
          - pinned.executable == '/usr/bin/python3'
          - named.executable == venv ~ '/bin/python3'
