- hosts: a,b,c
  gather_facts: false
  tasks:
    - {name: once, debug: {msg: "{{ inventory_hostname }}"}, run_once: true, register: r, changed_when: true, notify: h}
    - {name: fact once, set_fact: {who: "{{ inventory_hostname }}"}, run_once: true}
    - {name: show shared, debug: {msg: "{{ r.msg }} {{ who }}"}}
    - {name: the first decides, debug: {}, run_once: true, when: on_b}
    - meta: flush_handlers
    - {name: breaks for all, fail: {}, run_once: true}
    - {name: never, debug: {}}
  handlers:
    - {name: h, debug: {}}
