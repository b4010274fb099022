# flags: -e top=extra
- hosts: a,b,c
  gather_facts: false
  tasks:
    - {name: show inventory, debug: {msg: "{{ layer }}"}, when: on_ab}
- hosts: a
  gather_facts: false
  vars: {layer: play}
  tasks:
    - {name: show play, debug: {msg: "{{ layer }}"}}
- hosts: a
  gather_facts: false
  vars: {layer: play, word: late}
  vars_files: [vars/common.yml]
  tasks:
    - {name: show file, debug: {msg: "{{ layer }}"}}
    - block:
        - {name: show block, debug: {msg: "{{ layer }}"}}
        - {name: show task, debug: {msg: "{{ layer }}"}, vars: {layer: task}}
      vars: {layer: block}
    - {name: load, include_vars: vars/included.yml}
    - {name: show included, debug: {msg: "{{ layer }} {{ lazy }}"}, vars: {layer: task}}
    - {name: set, set_fact: {layer: fact, top: fact}}
    - {name: load again, include_vars: vars/included.yml}
    - {name: show fact, debug: {msg: "{{ layer }} {{ top }}"}}
