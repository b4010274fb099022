# What Ansible reports only when a task is reached does no harm otherwise.
# flags: --skip-tags skipped
- hosts: localhost
  gather_facts: false
  tasks:
    - {include_tasks: parts/absent-module.yml, when: false}
    - {include_tasks: parts/no-such-file.yml, when: false}
    - {debug: {no_such_option: 1}, tags: skipped}
    - {action: no_such_module, when: false}
    - {ping: {}, connection: winrm, when: false}
    - {meta: no_such_action, tags: skipped}
    - {debug: {no_such_option: 1}, register: reached, ignore_errors: true}
    - block:
        - include_vars: parts/no-such-file.yml
      rescue:
        - assert: {that: [reached is failed, ansible_failed_result.message is defined]}
  handlers:
    - {name: never, copy: {no_such_option: 1}}
- hosts: nobody
  vars_files: [parts/no-such-file.yml]
