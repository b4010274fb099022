- name: Read the family's variables
  include_vars: "{{ ansible_os_family }}.yml"
- name: Read the variables for Alpine's edge
  include_vars: edge.yml
  when: [ansible_distribution == 'Alpine', ansible_distribution_release == 'edge']
- name: Choose the packages
  set_fact: {proxy_packages: "{{ proxy_usual_packages | list }}"}
  when: proxy_packages is undefined
- include_tasks: "install-{{ ansible_pkg_mgr }}.yml"
- name: Ask for the release
  command: /etc/init.d/{{ proxy_service }} version
  register: proxy_banner
  changed_when: false
- name: Note the release
  set_fact: {proxy_release: "{{ proxy_banner.stdout.split()[2].split('-')[0] }}"}
- name: Read the variables for release 2
  include_vars: release-2.yml
  when: proxy_release.startswith('2.')
- name: Read the variables for release 3
  include_vars: release-3.yml
  when: proxy_release.startswith('3.')
- include_tasks: sites.yml
- name: Run the proxy
  service: {name: "{{ proxy_service }}", state: started, enabled: true, use: sysvinit}
