# flags: -i home/inventory
- hosts: localhost
  gather_facts: false
  tasks:
    - add_host: {name: added, groups: made, colour: red}
    - set_fact: {kept: true}
    - copy: {content: "[late]\nfresh size=2\n", dest: "{{ lookup('env', 'HOME') }}/inventory/hosts"}
    - meta: refresh_inventory
    - assert:
        that: ["groups.late == ['fresh']", "groups.made == ['added']", hostvars.added.colour == 'red', kept]
- hosts: late
  gather_facts: false
  tasks:
    - assert: {that: size == 2}
