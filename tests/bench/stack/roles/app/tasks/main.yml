- name: Read the family's variables
  include_vars: "{{ ansible_facts.os_family }}.yml"
- name: Read the release's variables, if it has any
  include_vars: "{{ item }}"
  with_first_found:
    - {files: ["{{ ansible_facts.distribution_release }}.yml"], skip: true}
- name: Choose app_release
  set_fact: {app_release: "{{ app_usual_release }}"}
  when: app_release is undefined
- name: Choose app_packages
  set_fact: {app_packages: "{{ app_usual_packages }}"}
  when: app_packages is undefined
- name: Choose app_front
  set_fact: {app_front: "{{ app_usual_front }}"}
  when: app_front is undefined
- name: Choose app_homes
  set_fact: {app_homes: "{{ app_usual_homes }}"}
  when: app_homes is undefined
- name: Choose app_addon_dirs
  set_fact: {app_addon_dirs: "{{ app_usual_addon_dirs }}"}
  when: app_addon_dirs is undefined
- name: Choose app_cache_file
  set_fact: {app_cache_file: "{{ app_usual_cache_file }}"}
  when: app_cache_file is undefined
- name: Choose app_compiler_file
  set_fact: {app_compiler_file: "{{ app_usual_compiler_file }}"}
  when: app_compiler_file is undefined
- name: Choose app_pool_home
  set_fact: {app_pool_home: "{{ app_usual_pool_home }}"}
  when: app_pool_home is undefined
- name: Name the shim that old releases need
  set_fact: {app_shim: "{{ 'app' ~ app_release ~ '-shim' }}"}
  when: ansible_facts.pkg_mgr == 'apt' and app_release is version('7.0', '<')
- name: Add the shim
  set_fact: {app_packages: "{{ app_packages + [app_shim] }}"}
  when: app_shim is defined and app_shim not in app_packages
- name: Do without the compiler on small machines
  set_fact: {app_use_compiler: "0"}
  when: ansible_facts.memtotal_mb < 64
- include_tasks: install-dnf.yml
  when: [not app_from_source, ansible_facts.pkg_mgr == 'dnf']
- include_tasks: install-apt.yml
  when: [not app_from_source, ansible_facts.pkg_mgr == 'apt']
- include_tasks: build.yml
  when: app_from_source
- include_tasks: configure.yml
- include_tasks: addon.yml
  vars: {addon: cache, addon_file: "{{ app_cache_file }}", addon_wanted: "{{ app_use_cache }}"}
- include_tasks: addon.yml
  vars: {addon: compiler, addon_file: "{{ app_compiler_file }}", addon_wanted: "{{ app_use_compiler | bool }}"}
- include_tasks: pools.yml
