- hosts: a
  gather_facts: false
  tasks:
    - {name: third time, debug: {}, register: r, until: r.attempts == 3, retries: 5, delay: 0}
    - {name: show attempts, debug: {msg: "{{ r.attempts }}"}}
    - {name: never, debug: {}, register: r, until: false, retries: 2, delay: 0, ignore_errors: true}
    - {name: show given up, debug: {msg: ["{{ r.attempts }}", "{{ r.failed }}"]}}
    - {name: retries alone, debug: {}, register: r, failed_when: r.attempts < 2, retries: 3, delay: 0}
    - {name: show retries alone, debug: {msg: "{{ r.attempts }}"}}
    - {name: no retries, debug: {}, register: r, until: false, retries: 0, delay: 0, ignore_errors: true}
    - {name: default retries, debug: {}, register: r, until: false, delay: 0, ignore_errors: true}
    - {name: show default, debug: {msg: "{{ r.attempts }}"}}
