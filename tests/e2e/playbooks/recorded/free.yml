# Host a cannot end its first task until b has run its last.
- hosts: a,b,c
  gather_facts: false
  strategy: free
  vars: {signal: "{{ lookup('env', 'HOME') }}/b-is-done"}
  tasks:
    - {name: wait for b, shell: "until [ -e {{ signal }} ]; do sleep 0.05; done; rm {{ signal }}", when: on_a, timeout: 120}
    - {name: change, debug: {}, changed_when: on_ab, notify: [second, first]}
    - block:
        - {name: breaks, debug: {}, failed_when: on_bc}
        - {name: after, debug: {}}
      rescue:
        - {name: rescuer, debug: {}, failed_when: on_c}
      always:
        - {name: show always, debug: {msg: "{{ inventory_hostname }}"}}
    - meta: flush_handlers
    - {name: release a, command: "touch {{ signal }}", when: on_b}
  handlers:
    - {name: first, debug: {}}
    - {name: second, debug: {}}
- hosts: a,b,c
  gather_facts: false
  tasks:
    - {name: show survivors, debug: {msg: "{{ ansible_play_hosts }}"}}
