- hosts: a
  gather_facts: false
  vars: {by_play: play}
  tasks:
    - name: learn
      reply: {ansible_facts: {ansible_colour: red, layer: fact, by_play: fact}}
    - name: show
      debug: {msg: ["{{ ansible_colour }}", "{{ ansible_facts.colour }}", "{{ layer }}", "{{ by_play }}"]}
    - {name: a failure teaches nothing, reply: {failed: true, ansible_facts: {layer: failed}}, ignore_errors: true}
    - {name: show again, debug: {msg: "{{ layer }}"}}
    - meta: clear_facts
    - {name: show cleared, debug: {msg: "{{ layer }}"}}
