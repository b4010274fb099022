- name: Make the accounts
  ansible.builtin.command: /etc/init.d/{{ store_service }} query "add {{ item.name }}"
  with_items: "{{ store_accounts }}"
