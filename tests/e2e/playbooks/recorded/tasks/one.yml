- name: show one
  debug: {msg: "one {{ word }}"}
