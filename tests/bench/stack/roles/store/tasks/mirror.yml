- name: Admit the mirrors
  ansible.builtin.command: /etc/init.d/{{ store_service }} query "add {{ store_mirror_account.name }}"
  when: [store_mirror_role == 'source', store_mirror_account.name is defined]
- name: Ask how far the mirror is
  ansible.builtin.command: /etc/init.d/{{ store_service }} query position
  register: store_position
  when: [store_mirror_role == 'mirror', store_mirror_source | length > 0]
- name: Ask how far the source is
  ansible.builtin.command: /etc/init.d/{{ store_service }} query position
  delegate_to: "{{ store_mirror_source | default(omit, true) }}"
  register: store_source_position
  when: store_position is failed or (store_position.stdout is defined and not store_position.stdout)
- name: Point the mirror at the source
  ansible.builtin.command: /etc/init.d/{{ store_service }} query "follow {{ store_mirror_source }}"
  when: store_source_position is not skipped and store_source_position.stdout | length > 0
- name: Start mirroring
  ansible.builtin.command: /etc/init.d/{{ store_service }} query resume
  when: store_position is not skipped and store_mirror_role == 'mirror'
