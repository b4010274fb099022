# flags: --skip-tags red
- hosts: a
  gather_facts: false
  roles:
    - {role: base, tags: red}
    - again
  tasks:
    - {name: untagged, debug: {}}
    - {name: red, debug: {}, tags: [red, blue]}
    - {name: always but red, debug: {}, tags: [always, red]}
    - {name: never, debug: {}, tags: never}
- hosts: a
  gather_facts: false
  tags: red
  tasks:
    - {name: whole play, debug: {}}
