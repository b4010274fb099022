- name: Configure {{ service }}
  debug: {msg: configured}
  changed_when: true
  notify: [Reload, everything]
