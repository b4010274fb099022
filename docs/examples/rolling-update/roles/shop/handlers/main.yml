- name: Restart the shop
  ansible.builtin.command: "{{ shop_root }}/shopctl restart"
