- hosts: a,b
  gather_facts: false
  vars: {shape: play var}
  tasks:
    - {name: include, include_role: {name: app}, vars: {size: "{{ item }}"}, loop: [s, m], when: on_a}
    - {name: show private, debug: {msg: "{{ shape }}"}}
    - {name: other tasks, include_role: {name: app, tasks_from: extra, public: true}}
    - {name: show public, debug: {msg: "{{ shape }}"}}
