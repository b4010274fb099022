- name: Restart the store
  ansible.builtin.service: {name: "{{ store_service }}", state: restarted, use: sysvinit}
