- hosts: a,b
  gather_facts: false
  vars: {yes_: true, no_: false}
  tasks:
    - {name: plain, debug: {}, when: on_a}
    - {name: every condition, debug: {}, when: [yes_, on_b]}
    - {name: literal, debug: {}, when: false}
    - {name: stops at the first false, debug: {}, when: [no_, missing]}
    - {name: skipped args stay unread, debug: {msg: "{{ missing }}"}, when: no_}
    - {name: undefined, debug: {}, when: missing, ignore_errors: true}
    - block:
        - {name: both levels, debug: {}, when: on_b}
      when: on_ab
