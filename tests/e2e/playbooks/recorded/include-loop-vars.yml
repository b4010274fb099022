- hosts: a
  gather_facts: false
  vars: {word: play}
  tasks:
    - {name: set, set_fact: {word: fact}}
    - {name: loop beats facts, include_tasks: tasks/outer.yml, loop: [x], loop_control: {loop_var: word}}
    - {name: applied vars do not, include_tasks: {file: tasks/one.yml, apply: {vars: {word: applied}}}}
    - {name: applied when, include_tasks: {file: tasks/one.yml, apply: {when: false}}}
    - {name: empty loop, include_tasks: tasks/one.yml, loop: []}
    - {name: twice, include_tasks: tasks/one.yml, loop: [x, x]}
