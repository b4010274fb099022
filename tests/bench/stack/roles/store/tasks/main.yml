- ansible.builtin.include_tasks: choose.yml
- ansible.builtin.include_tasks: install-dnf.yml
  when: ansible_facts.pkg_mgr == 'dnf'
- ansible.builtin.include_tasks: install-apt.yml
  when: ansible_facts.pkg_mgr == 'apt'
- ansible.builtin.include_tasks: install-apk.yml
  when: ansible_facts.pkg_mgr == 'apk'
- name: Note whether the store is new
  ansible.builtin.set_fact:
    store_is_new: "{{ store_installation is defined and store_installation.changed }}"
- ansible.builtin.include_tasks: configure.yml
- ansible.builtin.include_tasks: harden.yml
- ansible.builtin.include_tasks: databases.yml
- ansible.builtin.include_tasks: accounts.yml
- ansible.builtin.include_tasks: mirror.yml
