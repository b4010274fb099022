- name: Read the system's variables
  ansible.builtin.include_vars: "{{ item }}"
  with_first_found:
    - "{{ ansible_facts.distribution }}-{{ ansible_facts.distribution_release }}.yml"
    - "{{ ansible_facts.os_family }}.yml"
- name: Choose store_packages
  ansible.builtin.set_fact: {store_packages: "{{ store_usual.packages }}"}
  when: store_packages is undefined
- name: Choose store_client
  ansible.builtin.set_fact: {store_client: "{{ store_usual.client }}"}
  when: store_client is undefined
- name: Choose store_service
  ansible.builtin.set_fact: {store_service: "{{ store_usual.service }}"}
  when: store_service is undefined
- name: Choose store_config
  ansible.builtin.set_fact: {store_config: "{{ store_usual.config }}"}
  when: store_config is undefined
- name: Choose store_overrides_dir
  ansible.builtin.set_fact: {store_overrides_dir: "{{ store_usual.overrides_dir }}"}
  when: store_overrides_dir is undefined
- name: Choose store_socket
  ansible.builtin.set_fact: {store_socket: "{{ store_usual.socket }}"}
  when: store_socket is undefined
- name: Choose store_pid_file
  ansible.builtin.set_fact: {store_pid_file: "{{ store_usual.pid_file }}"}
  when: store_pid_file is undefined
- name: Choose store_error_log
  ansible.builtin.set_fact: {store_error_log: "{{ store_usual.error_log }}"}
  when: store_error_log is undefined
- name: Choose store_slow_log
  ansible.builtin.set_fact: {store_slow_log: "{{ store_usual.slow_log }}"}
  when: store_slow_log is undefined
- name: Choose store_wide_keys
  ansible.builtin.set_fact: {store_wide_keys: "{{ store_usual.wide_keys }}"}
  when: store_wide_keys is undefined
