- name: once more
  debug: {msg: here}
