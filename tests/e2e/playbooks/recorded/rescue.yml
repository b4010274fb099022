- hosts: a,b
  gather_facts: false
  tasks:
    - block:
        - {name: breaks, fail: {msg: oh no}, when: on_b}
        - {name: rest of block, debug: {}}
      rescue:
        - name: show why
          debug:
            msg: ["{{ ansible_failed_task.name }}", "{{ ansible_failed_task.action }}",
                  "{{ ansible_failed_result.msg }}", "{{ ansible_play_hosts }}"]
      always:
        - {name: always, debug: {}}
    - {name: after, debug: {}}
