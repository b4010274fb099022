- name: show who brought this role
  debug:
    msg:
      - "{{ ansible_parent_role_names | default('nobody') }}"
      - "{{ ansible_parent_role_paths | default([]) | map('basename') }}"
      - "{{ ansible_role_names | sort }} {{ ansible_dependent_role_names }}"
      - "{{ ansible_collection_name }}"
