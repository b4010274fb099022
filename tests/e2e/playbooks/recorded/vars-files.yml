- hosts: a,b
  gather_facts: false
  vars: {which: common}
  vars_files:
    - "vars/{{ which }}.yml"
    - "vars/{{ part }}.yml"
    - [vars/absent.yml, vars/included.yml]
  tasks:
    - {name: show, debug: {msg: ["{{ greeting }}", "{{ by_part }}", "{{ layer }}"]}}
