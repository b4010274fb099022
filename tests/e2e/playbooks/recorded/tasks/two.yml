- name: show two
  debug: {msg: "two {{ word }}"}
