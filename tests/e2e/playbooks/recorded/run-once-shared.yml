- hosts: a,b
  gather_facts: false
  tasks:
    - block:
        - {name: breaks, fail: {}, run_once: true, ignore_errors: true}
        - {name: loop once, set_fact: {last: "{{ item }}"}, loop: [x, y], run_once: true}
        - {name: include once, include_tasks: tasks/tagged.yml, run_once: true}
      always:
        - {name: show shared, debug: {msg: "{{ last }}"}}
