- hosts: a,b
  gather_facts: false
  tasks:
    - {name: speak, debug: {msg: "I am {{ inventory_hostname }}"}, register: said}
    - {name: show it, debug: {msg: ["{{ said.msg }}", "{{ said.changed }}", "{{ said.failed }}"]}}
    - {name: skip, debug: {}, when: false, register: said}
    - name: show a skip
      debug: {msg: ["{{ said.skipped }}", "{{ said.skip_reason }}", "{{ said.changed }}"]}
    - {name: break, fail: {msg: broken}, register: said, ignore_errors: true}
    - {name: show a failure, debug: {msg: ["{{ said.failed }}", "{{ said.msg }}"]}}
