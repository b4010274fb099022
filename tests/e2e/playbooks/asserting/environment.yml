# While facts are gathered, only the variable that needs them is left out. An empty value is no fault.
- hosts: localhost
  gather_subset: ['!all', '!min', env]
  environment: {PATH: "/opt/tools:{{ ansible_env.PATH }}", FLAVOUR: mint}
  tasks:
    - assert: {that: ansible_env.FLAVOUR == 'mint'}
    - {command: "true", environment: "{{ item }}", loop: [[], '', false, {}]}
