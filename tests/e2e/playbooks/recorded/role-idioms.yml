- hosts: all[0]
  gather_facts: false
  vars:
    checks: [1 == 1, 2 == 3]
    nothing: ~
  roles: [outer]
  tasks:
    - {reply: , loop: [1, 2], when: item == 1, register: looped}
    - {reply: , when: false, register: passed_over}
    - name: show which results say whether they failed
      debug:
        msg:
          - "{{ looped.results | map(attribute='failed', default='absent') }}"
          - "{{ [looped, passed_over] | map(attribute='failed', default='absent') }}"
    - {name: written items, assert: {that: "{{ item }}"}, loop: [1 == 1, 2 == 2]}
    - name: a variable of conditions
      assert: {that: "{{ checks }}", quiet: true}
      register: checked
      ignore_errors: true
    - {name: show that it was false, debug: {msg: "{{ checked.evaluated_to }}"}}
    - {name: no delegate, reply: , delegate_to: ""}
    - {name: an empty delegate, reply: , delegate_to: "{{ '' }}", ignore_errors: true}
    - {name: no environment, reply: , environment: "{{ nothing }}"}
