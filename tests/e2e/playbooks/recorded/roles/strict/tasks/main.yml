- name: accepted
  debug: {msg: here}
