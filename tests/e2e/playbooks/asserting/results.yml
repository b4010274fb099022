- hosts: localhost
  gather_facts: false
  tasks:
    - {debug: {}, failed_when: no_such_name, register: broken, ignore_errors: true}
    - {debug: {}, until: false, retries: 1, delay: 0, failed_when: false, register: spent}
    - {debug: {}, loop: [cache, web], changed_when: item == 'cache', notify: "restart {{ item }}"}
    - meta: flush_handlers
    - gather_facts: {gather_subset: ['!all', '!min', user]}
    - include_vars: >
        parts/shape.yml
    - assert:
        that:
          - "'no_such_name' in broken.failed_when_result | string"
          - spent is failed
          - restarted == ['cache', 'web']
          - ansible_facts.user_id is defined
          - shape.corners == 4
  handlers:
    - {name: restart cache, set_fact: {restarted: [cache]}}
    - {name: restart web, set_fact: {restarted: "{{ restarted + ['web'] }}"}}
