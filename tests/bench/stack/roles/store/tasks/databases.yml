- name: Make the databases
  store_database: {name: "{{ item.name }}", state: "{{ item.state | default(omit) }}"}
  with_items: "{{ store_databases }}"
