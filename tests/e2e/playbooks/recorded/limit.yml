# flags: -l front:c
- hosts: back
  gather_facts: false
  tasks:
    - {name: show, debug: {msg: ["{{ ansible_play_hosts_all }}", "{{ groups.back }}"]}}
- hosts: d
  gather_facts: false
  tasks:
    - {name: nobody, debug: {}}
- hosts: "{{ target }}"
  gather_facts: false
  vars: {target: b}
  tasks:
    - {name: by variable, debug: {}}
