# oracle: 2.20
- hosts: near
  gather_facts: false
  vars: {ansible_interpreter_python_fallback: [/nonexistent/python, /bin/python3]}
  tasks:
    - {whose_python: {}, register: found}
    - assert:
        that:
          - found.executable == '/bin/python3'
          - discovered_interpreter_python == '/bin/python3'
          - ansible_facts.discovered_interpreter_python == '/bin/python3'
    - set_fact: {discovered_interpreter_python: /usr/bin/python3, cacheable: true}
    - {whose_python: {}, register: given}
    - assert: {that: given.executable == '/usr/bin/python3'}
