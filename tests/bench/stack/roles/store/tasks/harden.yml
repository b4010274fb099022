- name: Add the operator
  ansible.builtin.command: /etc/init.d/{{ store_service }} query "add {{ store_operator }}"
  when: store_operator != store_admin
- name: Save the operator's login
  ansible.builtin.copy: {content: "{{ store_operator }}", dest: "{{ store_dir }}/operator"}
  when: store_operator != store_admin and (store_is_new | bool or store_reset_operator)
- name: Keep the administrator local
  ansible.builtin.command: /etc/init.d/{{ store_service }} query "{{ item }}"
  with_items: ["confine {{ store_admin }} to localhost"]
  changed_when: false
- name: List the administrator's logins
  ansible.builtin.command: /etc/init.d/{{ store_service }} query "logins of {{ store_admin }}"
  register: store_logins
  when: store_is_new | bool or store_reset_admin
- name: Reset them by socket
  ansible.builtin.shell: /etc/init.d/{{ store_service }} query "trust {{ item | quote }}"
  with_items: "{{ store_logins.stdout_lines | default([]) }}"
  when: store_release is version('3.0', '>=')
- name: Reset them by token
  ansible.builtin.shell: /etc/init.d/{{ store_service }} query "issue {{ item | quote }}"
  with_items: "{{ store_logins.stdout_lines | default([]) }}"
  when: store_release is version('2.0', '>=') and store_release is version('3.0', '<')
- name: Reset them by password
  ansible.builtin.shell: /etc/init.d/{{ store_service }} query "renew {{ item | quote }}"
  with_items: "{{ store_logins.stdout_lines | default([]) }}"
  when: store_release is version('2.0', '<')
- name: Save the administrator's login
  ansible.builtin.copy: {content: "{{ store_admin }}", dest: "{{ store_dir }}/admin"}
  when: [store_is_new | bool or store_reset_admin, store_admin | length > 0]
- name: List the guests
  ansible.builtin.command: /etc/init.d/{{ store_service }} query "logins of guests"
  register: store_guests
  changed_when: false
- name: Remove the guests
  ansible.builtin.command: /etc/init.d/{{ store_service }} query "drop {{ item }}"
  with_items: "{{ store_guests.stdout_lines | default([]) }}"
- name: Remove the demonstration database
  store_database: {name: demo, state: absent}
