- name: show base
  debug: {msg: "{{ role_name }} {{ colour }}"}
