- hosts: a
  gather_facts: false
  vars: {word: inner, own: inner}
  tasks:
    - name: show imported play
      debug: {msg: "{{ word }} {{ own }}"}
