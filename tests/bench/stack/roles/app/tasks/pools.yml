- name: Choose app_pool_service
  set_fact: {app_pool_service: "{{ app_usual_pool_service }}"}
  when: app_pool_service is undefined
- name: Choose app_pool_file
  set_fact: {app_pool_file: "{{ app_usual_pool_file }}"}
  when: app_pool_file is undefined
- name: Choose app_pool_user
  set_fact: {app_pool_user: "{{ app_usual_pool_user }}"}
  when: app_pool_user is undefined
- name: Choose app_pool_group
  set_fact: {app_pool_group: "{{ app_usual_pool_group }}"}
  when: app_pool_group is undefined
- name: Look at the pools' folder
  stat: {path: "{{ app_pool_file | dirname }}"}
  register: app_pool_dir
- name: Make the pools' folder
  file: {path: "{{ app_pool_file | dirname }}", state: directory, mode: "0755"}
  when: app_pool_dir.stat.isdir is undefined
- name: Describe the pools
  copy:
    content: "workers = {{ item.workers }}\nuser = {{ app_pool_user }}:{{ app_pool_group }}\n"
    dest: "{{ app_pool_file | dirname }}/{{ item.name }}.pool"
  loop: "{{ app_pools | default([], true) }}"
  when: app_use_pools
- name: Run the pools
  service: {name: "{{ app_pool_service }}", state: started, use: sysvinit}
  when: [app_use_pools, not ansible_check_mode]
