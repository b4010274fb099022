- name: show app handler
  debug: {msg: "{{ size }} {{ shape }}"}
