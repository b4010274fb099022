# oracle: 2.14
# flags: --template-rules installed
# A template that reads many paths in hostvars gives the same when it runs again.
- hosts: localhost
  gather_facts: false
  vars: {numbers: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}
  tasks:
    - {command: echo said, register: said}
    - set_fact: {"json{{ item }}": "{{ [item] | to_json }}", "said{{ item }}": "{{ said.stdout }}"}
      loop: "{{ numbers }}"
    - debug:
        msg: >-
          {% for n in numbers if not hostvars.localhost['said' ~ n] %}{% endfor
          %}{{ hostvars.localhost['json' ~ item] | default('') }}
      loop: [0, 1, 0]
      register: texts
    - debug: {msg: "{% for n in numbers %}{{ hostvars.localhost['said' ~ n] | type_debug }} {% endfor %}"}
      loop: [0, 1]
      register: classes
    - assert:
        that:
          - texts.results[0].msg == texts.results[2].msg
          - classes.results[0].msg == classes.results[1].msg == 'AnsibleUnsafeText ' * 10
