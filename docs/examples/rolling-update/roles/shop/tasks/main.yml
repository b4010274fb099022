- name: Make the release's folder
  ansible.builtin.file:
    path: "{{ shop_root }}/releases/{{ shop_release }}"
    state: directory
    mode: "0755"

- name: Install the control script
  ansible.builtin.copy:
    src: shopctl
    dest: "{{ shop_root }}/shopctl"
    mode: "0755"

- name: Write the configuration
  ansible.builtin.template:
    src: shop.conf.j2
    dest: "{{ shop_root }}/releases/{{ shop_release }}/shop.conf"
    mode: "0640"
  notify: Restart the shop

- name: Switch to the release
  ansible.builtin.file:
    src: "releases/{{ shop_release }}"
    dest: "{{ shop_root }}/current"
    state: link
    follow: false
  notify: Restart the shop
