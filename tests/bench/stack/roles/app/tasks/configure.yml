- name: Make the folders
  file: {path: "{{ item }}", state: directory, mode: "0755"}
  loop: "{{ [app_homes, app_addon_dirs] | flatten }}"
- name: Write the settings
  template: {src: app.conf.j2, dest: "{{ item }}/app.conf", owner: root, group: root, mode: "0644"}
  with_items: "{{ app_homes }}"
  when: app_manage_settings
  notify: Restart the front
