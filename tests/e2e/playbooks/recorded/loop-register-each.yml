- hosts: a
  gather_facts: false
  tasks:
    - name: show previous
      debug: {msg: "{{ item }}"}
      loop: [x, y]
      register: r
      changed_when: r.msg == 'y'
    - {name: retried items, debug: {}, loop: [1, 2], register: r, until: r.attempts == item, delay: 0}
    - {name: show attempts, debug: {msg: ["{{ r.results[0].attempts }}", "{{ r.results[1].attempts }}"]}}
    - {name: lost item, reply: {unreachable: "{{ item }}"}, loop: [true, false], ignore_unreachable: true}
    - {name: ignored by item, fail: {}, loop: [true, false], ignore_errors: "{{ item }}"}
