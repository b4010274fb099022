- hosts: a,b
  gather_facts: false
  tasks:
    - {name: own fact, set_fact: {kept: "{{ inventory_hostname }}"}, delegate_to: c}
    - {name: given fact, reply: {ansible_facts: {given: here}}, delegate_to: d, delegate_facts: true, run_once: true}
    - {name: show, debug: {msg: "{{ kept }} {{ hostvars.d.given }}"}}
    - {name: not on c, debug: {msg: "{{ hostvars.c.kept }}"}, ignore_errors: true}
    - {name: not on us, debug: {msg: "{{ given }}"}, ignore_errors: true}
    - {name: show local, local_action: reply msg=local}
