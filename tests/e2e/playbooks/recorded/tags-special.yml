# flags: -t tagged --skip-tags always
- hosts: a
  gather_facts: false
  tasks:
    - {name: untagged, debug: {}}
    - {name: red, debug: {}, tags: red}
    - {name: always, debug: {}, tags: always}
    - {name: never, debug: {}, tags: never}
