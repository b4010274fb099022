# oracle: 2.14
# flags: --template-rules installed
- hosts: localhost
  gather_facts: false
  vars:
    pair: {a: 1}
    out: "{{ lookup('env', 'HOME') }}/out"
    undefined_option: The task includes an option with an undefined variable. The error was
  tasks:
    - ignore_errors: true
      block:
        - {debug: {msg: "{{ pair | combine({'b': [absent]}) }}"}, register: option}
        - {debug: {}, when: absent > 1, register: condition}
        - {debug: {msg: "{{ absent | mandatory('say it') }}"}, register: demanded}
        - {debug: {msg: "{{ [[pair]] | combine(pair) }}"}, register: filtered}
        - {template: {src: undefined.j2, dest: "{{ out }}"}, register: rendered}
        - {template: {src: unknown-test.j2, dest: "{{ out }}"}, register: unknown}
        - {debug: {}, with_dict: [1], register: pairs}
        - {debug: {}, with_list: "{{ pair }}", register: listed}
        - {debug: {}, with_sequence: start=1, register: counted}
        - {debug: {msg: "{{ lookup('subelements', [pair], 'a') }}"}, register: parts}
        - {command: sleep 100, timeout: 1, register: slow}
        - {debug: {}, loop: word, register: looped}
    - template: {src: plain.j2, dest: "{{ out }}", output_encoding: ""}
    - assert:
        that:
          - "option.msg.startswith(undefined_option ~ \": 'absent' is undefined\")"
          - condition.msg is search("The conditional check 'absent > 1' failed")
          - demanded.msg == 'say it'
          - filtered.msg.startswith('failed to combine variables')
          - rendered.msg.startswith('AnsibleUndefinedVariable')
          - "'TemplateSyntaxError: Could not load \"two words\": \\'invalid plugin' in unknown.msg"
          - pairs.msg is search('with_dict expects a dict')
          - listed.msg is search('with_list expects a list')
          - counted.msg == 'must specify count or end in with_sequence'
          - parts.msg is search('should point to a list')
          - slow.msg is search('The command action failed to execute in the expected time frame')
          - looped.msg is search("Invalid data passed to 'loop', it requires a list")
