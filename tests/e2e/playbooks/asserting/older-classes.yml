# oracle: 2.14
# flags: --template-rules installed
- hosts: localhost
  gather_facts: false
  vars:
    written: word
    made: "a{{ written }}"
    marked: !unsafe "{{ text }}"
    json: "{{ [1] | to_json }}"
    unconverted: "{{ lookup('template', 'list.j2', convert_data=false) }}"
  tasks:
    - {command: echo said, register: said}
    - {set_fact: {given: plain, found: "{{ lookup('list', ['entry']) }}"}, register: facts}
    - {include_vars: parts/late.yml, register: included}
    - assert:
        that:
          - written | type_debug == given | type_debug == 'AnsibleUnicode'
          - facts.ansible_facts.given | type_debug == 'AnsibleUnicode'
          - included.ansible_facts.colour | type_debug == 'AnsibleUnicode'
          - made | type_debug == 'constant' | type_debug == 'str'
          - marked | type_debug == said.stdout | type_debug == 'AnsibleUnsafeText'
          - found[0] | type_debug == 'AnsibleUnsafeText'
          - json | type_debug == [2] | to_json | type_debug == 'NativeJinjaText'
          - unconverted | type_debug == 'NativeJinjaUnsafeText'

    - set_fact: {kept: "{{ hostvars.localhost.late }}"}
    - {set_fact: {by_lookup: "{{ hostvars.localhost[item] }}"}, with_items: [late]}
    - assert: {that: ["kept == ['word']", "'written' in by_lookup[0]"]}

    - {validate_argument_spec: {argument_spec: {written: {type: int}}}, register: wrong, ignore_errors: true}
    - assert: {that: wrong is failed and 'Unsafe' not in wrong.msg}
