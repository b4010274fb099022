- name: sibling
  debug: {msg: here}
