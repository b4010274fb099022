- name: Find the files that load the add-on
  find: {paths: "{{ item }}", contains: 'load\s*=\s*{{ addon }}'}
  with_items: "{{ app_addon_dirs }}"
  register: app_loaders
- name: Remove those that are not ours
  file: {path: "{{ item.1.path }}", state: absent}
  with_subelements: ["{{ app_loaders.results }}", files]
  when: item.1.path.split('/') | last != addon_file
- name: Load the add-on
  template: {src: "{{ addon }}.conf.j2", dest: "{{ item }}/{{ addon_file }}", owner: root, group: root, mode: "0644"}
  with_items: "{{ app_addon_dirs }}"
  when: addon_wanted
  notify: Restart the front
- name: Unload the add-on
  file: {path: "{{ item }}/{{ addon_file }}", state: absent}
  with_items: "{{ app_addon_dirs }}"
  when: not addon_wanted
