- name: Set the main options
  lineinfile:
    path: "{{ proxy_dir }}/proxy.conf"
    regexp: "^{{ item.key }} "
    line: "{{ item.key }} {{ item.value }}"
    create: true
    mode: "0644"
  with_items: "{{ proxy_settings }}"
  notify: Restart the proxy
- name: Turn features on
  file: {src: "{{ proxy_dir }}/proxy.conf", dest: "{{ proxy_dir }}/{{ item }}.on", state: link}
  with_items: "{{ proxy_features }}"
  notify: Restart the proxy
- name: Turn features off
  file: {path: "{{ proxy_dir }}/{{ item }}.on", state: absent}
  with_items: "{{ proxy_retired_features }}"
- name: Add snippets
  copy: {content: "{{ item.text }}", dest: "{{ proxy_dir }}/{{ item.name }}.snippet"}
  with_items: "{{ proxy_snippets }}"
- name: Remove snippets
  file: {path: "{{ proxy_dir }}/{{ item }}.snippet", state: absent}
  with_items: "{{ proxy_retired_snippets }}"
- name: Look for certificates
  stat: {path: "{{ item.certificate }}"}
  with_items: "{{ proxy_tls_sites }}"
  register: proxy_certificates
- name: Describe the sites
  template:
    src: sites.j2
    dest: "{{ proxy_dir }}/all{{ proxy_site_suffix }}"
    owner: "{{ proxy_user }}"
    group: root
    mode: "0644"
  when: proxy_manage_sites | bool
  notify: Restart the proxy
- name: Serve the sites
  file:
    src: "{{ proxy_dir }}/all{{ proxy_site_suffix }}"
    dest: "{{ proxy_dir }}/live{{ proxy_site_suffix }}"
    state: link
  when: proxy_manage_sites | bool
  notify: Restart the proxy
- name: Drop the welcome page
  file: {path: "{{ proxy_dir }}/welcome{{ proxy_site_suffix }}", state: absent}
  when: proxy_drop_welcome_page
