- name: Refresh old package lists
  apt: {update_cache: true, cache_valid_time: 86400}
- name: Install the runtime
  apt: {name: "{{ app_packages + app_extra_packages }}", install_recommends: false}
  register: app_installation
- name: Remove the package's settings for the cache
  file: {path: "{{ item }}/{{ app_cache_file }}", state: absent}
  with_items: "{{ app_addon_dirs }}"
  when: app_use_cache and app_installation.changed
- name: Remove the package's settings for the compiler
  file: {path: "{{ item }}/{{ app_compiler_file }}", state: absent}
  with_items: "{{ app_addon_dirs }}"
  when: app_use_compiler | bool and app_installation.changed
