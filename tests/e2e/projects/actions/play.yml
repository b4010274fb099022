# Ansible passes this too.
- hosts: all
  gather_facts: false
  vars:
    out: "{{ playbook_dir }}/out-{{ inventory_hostname }}"
    shade: "dark {{ colour }}"
    broken: "{{ never_defined }}"
  roles: [own]
  tasks:
    - {host_work: {fetch_to: "{{ out }}.fetched"}, environment: {FLAVOUR: mint}, register: work}
    - {stat: {path: "{{ work.folder }}"}, register: folder}
    - {debug: {}, register: own_debug}
    - {ansible.builtin.debug: {msg: plain}, register: plain_debug}
    - acme.tools.relay: {action: template, src: shade.j2, dest: "{{ out }}.shade"}
    - {acme.tools.relay: {action: assert, that: ["shade == 'dark ' ~ colour"]}}
    - {acme.tools.relay: {action: skip}, register: declined}
    - {acme.tools.relay: {action: refuse}, register: refused, ignore_errors: true}
    - assemble: {src: parts, dest: "{{ out }}.whole", remote_src: false}
    - wait_for_connection:
    - {pause: {prompt: Nobody is there}, register: paused}
    - validate_argument_spec: {argument_spec: {shade: {type: int}}}
      register: invalid
      ignore_errors: true
    - {group_by: {key: "is_{{ colour }}", parents: coloured}, register: grouped}
    - {group_by: {key: "is_{{ colour }}", parents: coloured}, register: regrouped}
    - add_host: {name: "{{ item }}:2222", groups: "late, coloured", colour: green}
      loop: [three, three]
      register: added
    - {add_host: "{{ {'hostname': 'three', 'size': 1} }}", register: resized}
    - {add_host: "name=three size=1", register: retyped, changed_when: false}
    - {later: {}, async: 60, poll: 1, register: waited}
    - set_stats: {data: {count: 2, names: ["{{ colour }}"]}}
    - assert:
        that:
          - work.ran == [3, 'fed', 'aside'] and work.executable and work.flavour == 'mint'
          - lookup('file', out ~ '.fetched').startswith('#!/bin/sh')
          - not folder.stat.exists
          - own_debug.shadowed and plain_debug.msg == 'plain'
          - seen.note == "the role's\n" and seen.role == 'own' and seen.check
          - "hostvars.one.seen.name == 'own : Look at red'"
          - '[seen.other, seen.extra, seen.shade, seen.absent] == ["blue", "added", shade, "none"]'
          - lookup('file', out ~ '.shade') == shade ~ ' BLUE - first'
          - declined is skipped and refused is failed and refused.code == 7
          - lookup('file', out ~ '.whole').split() == ['first', 'second']
          - invalid.argument_errors | length == 1
          - grouped is changed and regrouped is not changed
          - group_names == ['coloured', 'is_' ~ colour] and groups.ungrouped == []
          - (paused is defined) == (inventory_hostname == 'one')
          - hostvars.one.resized is changed and hostvars.one.retyped is not changed
          - waited.finished and waited.ping == 'pong'
          - hostvars.one.paused.user_input == ''
          - hostvars.one.added.results | map(attribute='changed') | list == [true, false]

- hosts: coloured:&late
  gather_facts: false
  tasks:
    - assert:
        that:
          - ansible_play_hosts == ['three'] and size == '1' and colour == 'green' and ansible_ssh_port == 2222
          - groups.all | sort == ['one', 'three', 'two']
