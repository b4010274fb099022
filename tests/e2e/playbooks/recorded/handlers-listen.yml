- hosts: a
  gather_facts: false
  vars: {service: web}
  tasks:
    - {name: topic, debug: {}, changed_when: true, notify: topic}
    - meta: flush_handlers
    - {name: by template, debug: {}, changed_when: true, notify: "restart {{ service }}"}
    - {name: twins, debug: {}, changed_when: true, notify: show twin}
    - {name: by item, debug: {}, changed_when: true, notify: "{{ item }}", loop: [one, imported handler]}
  handlers:
    - {name: one, debug: {}, listen: topic}
    - {name: two, debug: {}, listen: [other, topic]}
    - {name: "restart {{ service }}", debug: {}}
    - {name: show twin, debug: {msg: first}}
    - {name: show twin, debug: {msg: last}}
    - import_tasks: tasks/handlers.yml
