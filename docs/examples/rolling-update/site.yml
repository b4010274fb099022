# Updates one web server first, and then half of them at a time. A host is out of the load
# balancer's pool while it changes, and a single failure stops the rollout.
#
#     modball play -i hosts.ini site.yml --diff
- name: Roll out the shop
  hosts: web
  serial: [1, 50%]
  max_fail_percentage: 0
  gather_subset: ["!all"]
  vars:
    base_dir: "{{ ansible_facts.env.HOME }}/shop-example"
    shop_root: "{{ base_dir }}/{{ inventory_hostname }}"
    pool_entry: "{{ base_dir }}/pool/{{ inventory_hostname }}"
    balancer: "{{ groups.web[0] }}"

  pre_tasks:
    - name: See whether this release is live
      ansible.builtin.stat:
        path: "{{ shop_root }}/current"
      register: current

    - name: Leave the pool
      ansible.builtin.file:
        path: "{{ pool_entry }}"
        state: absent
      delegate_to: "{{ balancer }}"
      when: current.stat.lnk_target | default('') | basename != shop_release

  roles:
    - shop

  post_tasks:
    - name: Wait until the new release answers
      ansible.builtin.command: "{{ shop_root }}/shopctl status"
      register: health
      until: health.stdout == shop_release
      retries: 5
      delay: 1
      changed_when: false

    - name: Make sure that the pool exists
      ansible.builtin.file:
        path: "{{ base_dir }}/pool"
        state: directory
        mode: "0755"
      delegate_to: "{{ balancer }}"
      run_once: true

    - name: Join the pool
      ansible.builtin.copy:
        content: "{{ inventory_hostname }}:{{ shop_port }}\n"
        dest: "{{ pool_entry }}"
        mode: "0644"
      delegate_to: "{{ balancer }}"
