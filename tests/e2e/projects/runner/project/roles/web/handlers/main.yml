- name: Reload
  debug: {msg: reloaded}
  changed_when: true
  notify: Announce
