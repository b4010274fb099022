- name: the play
  hosts: [front, "!b"]
  gather_facts: false
  vars: {own: play}
  tasks:
    - name: show names
      debug:
        msg: ["{{ inventory_hostname_short }}", "{{ group_names }}", "{{ groups.back }}", "{{ ansible_play_name }}",
              "{{ ansible_check_mode }}", "{{ ansible_run_tags }}", "{{ ansible_facts }}", "{{ ansible_verbosity }}"]
    - {name: set, set_fact: {mine: 1}}
    - name: show hostvars
      debug: {msg: ["{{ hostvars.b.tier }}", "{{ hostvars.a.mine }}", "{{ hostvars.c.inventory_hostname }}"]}
    - {name: play vars are not hostvars, debug: {msg: "{{ hostvars.a.own }}"}, ignore_errors: true}
    - {name: show omit, debug: {msg: "{{ omit }}"}}
