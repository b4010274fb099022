- block:
    - name: Ask for the release
      ansible.builtin.command: /etc/init.d/{{ store_service }} version
      register: store_banner
      changed_when: false
    - name: Note the release
      ansible.builtin.set_fact:
        store_release: "{{ store_banner.stdout | regex_search('[0-9]+(\\.[0-9]+)+') }}"
- name: Make the data's folder
  ansible.builtin.file: {path: "{{ store_dir }}", state: directory, owner: bob, group: bob, mode: "0755"}
- name: Write the settings
  ansible.builtin.template: {src: store.conf.j2, dest: "{{ store_config }}", owner: root, group: root, mode: "0644"}
  notify: Restart the store
- name: Make the folder for overrides
  ansible.builtin.file: {path: "{{ store_overrides_dir }}", state: directory}
  when: store_overrides | length > 0
- name: Write the overrides
  ansible.builtin.template: {src: "{{ item }}", dest: "{{ store_overrides_dir }}/{{ item | basename }}"}
  with_items: "{{ store_overrides }}"
- name: Make the logs' folder
  ansible.builtin.file: {path: "{{ store_error_log | dirname }}", state: directory, owner: bob, group: bob, mode: "0750"}
  when: [store_error_log | default('') | length > 0, store_error_log != 'journal']
- name: Start the log of slow queries
  ansible.builtin.file: {path: "{{ store_slow_log }}", state: touch}
  when: store_trace_slow | bool
- name: Start the audit log
  ansible.builtin.file: {path: "{{ store_audit_log }}", state: touch}
  when: store_audit_log | length > 0
- name: Run the store
  ansible.builtin.service: {name: "{{ store_service }}", state: started, enabled: true, use: sysvinit}
  register: store_start
