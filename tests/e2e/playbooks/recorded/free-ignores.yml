# What needs hosts in step has no effect.
- hosts: a,b,c
  gather_facts: false
  strategy: free
  any_errors_fatal: true
  max_fail_percentage: 1
  tasks:
    - {name: once, debug: {}, run_once: true}
    - {name: breaks, debug: {}, failed_when: on_a}
    - {name: throttled, command: "true", throttle: 1}
    - {meta: end_host, when: on_b}
    - {name: last, debug: {}}
