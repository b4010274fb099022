- hosts: all
  gather_facts: false
  serial: 2
  tasks:
    - {name: before, debug: {}, changed_when: true, notify: h}
    - {name: the first decides, meta: end_play, when: on_b}
    - {name: nothing, meta: noop}
    - {name: end, meta: end_play}
    - {name: never, debug: {}}
  handlers:
    - {name: h, debug: {}}
- hosts: all
  gather_facts: false
  serial: 2
  tasks:
    - {name: each batch, debug: {}}
    - {name: end batch, meta: end_batch}
    - {name: never, debug: {}}
