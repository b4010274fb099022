- hosts: a
  gather_facts: false
  vars:
    values: [yes, Off, 0o14, 014, 0x1F, 1_000, 1:30, 1.5, 1e3, ~, "007"]
    anchor: &shared {x: 1, y: 2}
    merged: {<<: *shared, y: 3}
    raw: !unsafe "{{ not evaluated }}"
  tasks:
    - {name: show, debug: {msg: ["{{ values }}", "{{ merged }}", "{{ raw }}"]}}
    - {name: copy, set_fact: {copied: "{{ raw }}"}}
    - {name: show copy, debug: {msg: "{{ copied }} {{ item }}"}, loop: ["{{ raw }}"]}
