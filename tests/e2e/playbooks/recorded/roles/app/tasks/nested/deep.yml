- name: show deep
  debug: {msg: "{{ role_name }} {{ shape }}"}
- import_tasks: sibling.yml
