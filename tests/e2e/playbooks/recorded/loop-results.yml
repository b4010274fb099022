- hosts: a
  gather_facts: false
  tasks:
    - {name: show some, debug: {msg: "{{ item }}"}, loop: [true, false], when: item, register: r}
    - name: show the summary
      debug:
        msg: ["{{ r.msg }}", "{{ r.changed }}", "{{ r.results[1].skipped }}", "{{ r.results[1].item }}",
              "{{ r.results[0].ansible_loop_var }}"]
    - {name: all skipped, debug: {}, loop: [false, false], when: item}
    - {name: one changes, debug: {}, loop: [false, true], changed_when: item}
    - {name: one fails, debug: {}, loop: [true, false], failed_when: item, register: r, ignore_errors: true}
    - name: show that the rest ran
      debug: {msg: ["{{ r.msg }}", "{{ r.failed }}", "{{ r.results[1].failed }}"]}
