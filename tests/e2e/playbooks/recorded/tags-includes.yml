# flags: -t red
- hosts: a
  gather_facts: false
  tasks:
    - {name: import, import_tasks: tasks/tagged.yml, tags: red}
    - {name: include, include_tasks: tasks/tagged.yml, tags: red}
    - {name: untagged include, include_tasks: tasks/tagged.yml}
    - {name: applied, include_tasks: {file: tasks/tagged.yml, apply: {tags: red}}, tags: red}
    - block: [{name: in a block, include_tasks: tasks/tagged.yml}]
      tags: red
