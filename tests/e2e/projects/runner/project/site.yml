- name: Everything that a callback is told of
  hosts: web
  gather_facts: false
  vars: {service: nginx}
  vars_prompt:
    - {name: release, prompt: Which release, private: false, default: old}
  roles: [web]
  handlers:
    - {name: Announce, debug: {msg: announced}, listen: everything}
    - {name: Never, debug: {msg: never}}
  tasks:
    - name: Notify again
      debug: {var: release}
      changed_when: true
      notify: Reload
    - meta: flush_handlers
    - name: Loop
      debug: {msg: "{{ item.n }}"}
      loop: [{n: 1}, {n: 2}, {n: 3}]
      loop_control: {label: "number {{ item.n }}"}
      when: item.n != 2
      failed_when: item.n == 3
      ignore_errors: true
    - {name: Empty loop, debug: {}, loop: []}
    - {name: Lookup loop, assert: {that: item != 'c'}, with_items: [a, b]}
    - {name: Skipped, ping: {}, when: inventory_hostname == 'nobody'}
    - {meta: end_host, when: false}
    - include_tasks: more.yml
    - {include_tasks: more.yml, loop: [x, y]}
    - {include_role: {name: web}, when: inventory_hostname == 'two'}
    - {name: Secret, set_fact: {password: hunter2}, no_log: true}
    - {name: Secrets, debug: {msg: "{{ item }}"}, loop: [hunter2, hunter3], no_log: true}
    - {name: Cached, set_fact: {colour: "{{ inventory_hostname }}-blue", cacheable: true}}
    - {name: Delegated, debug: {msg: there}, delegate_to: localhost}
    - {name: Quiet, debug: {msg: unseen, verbosity: 2}}
    - block:
        - {name: Break, fail: {msg: broken}}
      rescue:
        - {name: Mend, debug: {var: ansible_failed_task.name}}
      always:
        - {name: Count, set_stats: {data: {mended: 1}}}

- name: Modules
  hosts: one
  gather_subset: ["!all", "!min", platform]
  tasks:
    - name: Retry
      shell: test -e {{ scratch }}/again || ! touch {{ scratch }}/again
      register: tried
      until: tried.rc == 0
      delay: 0
    - {name: Write, copy: {content: "new\n", dest: "{{ scratch }}/file"}, diff: true}
    - {name: Job, command: "true", async: 300, poll: 1}
    - {name: Failing job, command: "false", async: 300, poll: 1, ignore_errors: true}

- {name: Nobody, hosts: nobody, tasks: []}

- name: In turn
  hosts: web
  gather_facts: false
  serial: 1
  tasks:
    - {name: Each, debug: {msg: mine}}

- name: Losses
  hosts: all
  gather_facts: false
  tasks:
    - {name: Try, raw: "true", ignore_unreachable: true, when: inventory_hostname == 'gone'}
    - {name: Reach, raw: "true", when: inventory_hostname == 'gone'}
    - {name: Fail, fail: {}, when: inventory_hostname == 'two'}
