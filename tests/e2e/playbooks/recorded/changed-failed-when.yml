- hosts: a
  gather_facts: false
  tasks:
    - {name: forced change, debug: {}, changed_when: true}
    - {name: denied change, reply: {changed: true}, changed_when: false}
    - {name: forgiven, reply: {rc: 3}, register: r, failed_when: r.rc > 3}
    - {name: show forgiven, debug: {msg: ["{{ r.failed }}", "{{ r.failed_when_result }}"]}}
    - {name: all must hold, debug: {}, failed_when: [true, false]}
    - {name: sees the change, debug: {}, register: r, changed_when: true, failed_when: r.changed, ignore_errors: true}
    - {name: bad condition, debug: {}, changed_when: missing.x, ignore_errors: true}
    - {name: bad args are not forgiven, debug: {msg: "{{ missing }}"}, failed_when: false, ignore_errors: true}
    - {name: condemned, debug: {}, failed_when: true}
    - {name: never, debug: {}}
