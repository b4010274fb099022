# flags: -t red,green
- hosts: a
  gather_facts: false
  tasks:
    - {name: untagged, debug: {}}
    - {name: red, debug: {}, tags: red, changed_when: true, notify: h}
    - {name: blue, debug: {}, tags: [blue]}
    - {name: always, debug: {}, tags: always}
    - {name: never, debug: {}, tags: never}
    - {name: never but green, debug: {}, tags: [never, green]}
    - {name: commas, debug: {}, tags: "blue,green"}
    - block: [{name: inherited, debug: {}}]
      tags: green
  handlers:
    - {name: h, debug: {}, tags: blue}
