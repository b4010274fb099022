- name: flip
  set_fact: {go: false}
- name: after the flip
  debug: {msg: here}
