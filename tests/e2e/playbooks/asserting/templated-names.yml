- hosts: localhost
  gather_facts: false
  strategy: "{{ order }}"
  serial: "{{ omit }}"
  vars: {order: linear, label: fruit, runner: command, teller: debug}
  tasks:
    - {action: "{{ runner }}", args: {argv: [echo, said]}, register: ran}
    - {action: {module: "{{ teller }}", msg: told}, register: told}
    - set_fact: {"{{ 'port_' ~ label | upper }}": 80}
    - assert: {that: [fruit == 'pear', ran.stdout == 'said', told.msg == 'told', port_FRUIT == 80]}
      loop: [pear]
      loop_control: {loop_var: "{{ label }}"}
      tags: "{{ omit }}"
