- name: imported handler
  debug: {msg: here}
