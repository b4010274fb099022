- name: Included
  debug: {msg: "{{ item | default('once') }}"}
