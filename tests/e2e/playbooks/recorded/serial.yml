- hosts: all
  gather_facts: false
  serial: 3
  tasks:
    - {name: show number, debug: {msg: ["{{ ansible_play_batch }}", "{{ ansible_play_hosts }}"]}}
- hosts: all
  gather_facts: false
  serial: 60%
  tasks:
    - {name: show share, debug: {msg: "{{ play_hosts }}"}}
- hosts: all
  gather_facts: false
  serial: [10%, 2]
  order: reverse_sorted
  tasks:
    - {name: show list, debug: {msg: "{{ ansible_play_batch }}"}}
    - {name: once a batch, debug: {}, run_once: true}
