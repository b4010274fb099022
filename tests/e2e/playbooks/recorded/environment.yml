- hosts: a
  gather_facts: false
  environment: {FROM_PLAY: play, SHARED: play}
  vars: {more: {SHARED: task, NUMBER: 7}}
  tasks:
    - {name: read, shell: "echo $FROM_PLAY $SHARED $NUMBER", environment: "{{ more }}", register: r}
    - {name: show, debug: {msg: "{{ r.stdout }}"}}
