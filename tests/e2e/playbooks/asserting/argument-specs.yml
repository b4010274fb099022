- hosts: localhost
  gather_facts: false
  tasks:
    - {include_role: {name: sized, tasks_from: either}, vars: {sizes: {little: 1K}}}
    - block:
        - include_role: {name: sized}
      rescue:
        - set_fact: {missing: "{{ ansible_failed_result }}"}
    - block:
        - {include_role: {name: sized, tasks_from: either}, vars: {sizes: {small: 1K, large: 1G}}}
      rescue:
        - set_fact: {both: "{{ ansible_failed_result }}"}
    - assert:
        that:
          - "missing.argument_errors == ['missing required arguments: size']"
          - missing.validate_args_context.name == 'sized'
          - "'mutually exclusive' in both.argument_errors[0]"
