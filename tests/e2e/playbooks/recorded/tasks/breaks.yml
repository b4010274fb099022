- name: breaks on b
  debug: {msg: here}
  failed_when: on_b
- name: after the break
  debug: {msg: here}
