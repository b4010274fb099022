- hosts: a,b
  gather_facts: false
  vars: {seen: ""}
  tasks:
    - {name: add up, set_fact: {seen: "{{ seen }}{{ item }}{{ inventory_hostname }}"}, loop: [x, y]}
    - {name: show the sum, debug: {msg: "{{ seen }}"}}
    - {name: show task vars, debug: {msg: "{{ twice }}"}, vars: {twice: "{{ item }}{{ item }}"}, loop: [p, q]}
