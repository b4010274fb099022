- hosts: a,b,c
  gather_facts: false
  vars: {word: play}
  tasks:
    - {name: by host, include_tasks: "tasks/{{ part }}.yml"}
    - {name: with vars, include_tasks: tasks/outer.yml, vars: {word: given}, when: on_a}
    - {name: looped, include_tasks: tasks/one.yml, vars: {word: "{{ item }}"}, loop: [x, y], when: on_ab}
    - {name: breaks inside, include_tasks: tasks/breaks.yml, ignore_errors: true}
    - {name: after, debug: {}}
