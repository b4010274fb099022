- name: Look for an earlier installation
  ansible.builtin.stat: {path: "{{ store_config }}"}
  register: store_earlier
- name: Warn of a first installation
  ansible.builtin.debug: {msg: "{{ store_dir }} is new"}
  when: not store_earlier.stat.exists
- name: Install the client
  ansible.builtin.apt: {name: "{{ store_client }}"}
- name: Install the store
  ansible.builtin.apt: {name: "{{ store_packages }}", state: present}
  register: store_installation
- name: Stop a new store
  ansible.builtin.service: {name: "{{ store_service }}", state: stopped, use: sysvinit}
  when: not store_earlier.stat.exists
- name: Remove a new store's samples
  ansible.builtin.file: {path: "{{ store_dir }}/{{ item }}", state: absent}
  with_items: [sample.data, sample.journal]
  when: not store_earlier.stat.exists and ansible_facts.processor_vcpus | int > 0
