- name: show app
  debug: {msg: ["{{ colour }}", "{{ size }}", "{{ shape }}", "{{ base_default }}"]}
  changed_when: true
  notify: show app handler
