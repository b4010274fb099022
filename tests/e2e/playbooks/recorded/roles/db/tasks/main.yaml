- name: show db
  debug: {msg: "{{ colour }} {{ db_port }}"}
