# env: ANSIBLE_FACTS_MODULES=smart,acme.kit.echo
- hosts: localhost
  gather_facts: false
  module_defaults:
    group/acme.kit.all: {msg: of the group}
    acme.kit.old_echo: {name: of the module}
    setup: {gather_subset: ['!all', '!min', user]}
  tasks:
    - {acme.kit.echo: {}, register: direct}
    - {debug: {}, register: shown}
    - {acme.kit.echo: {msg: own}, module_defaults: {acme.kit.echo: {state: inner}}, register: inner}
    - {service: {use: acme.kit.echo, state: started}, register: chosen}
    - meta: clear_facts
    - gather_facts: {}
    - assert:
        that:
          - direct.msg == 'of the group' and direct.name == 'of the module'
          - shown.msg == 'of the group'
          - inner.msg == 'own' and inner.state == 'inner' and inner.name is none
          - chosen.name == 'of the module'
          - ansible_facts.echoed and ansible_facts.user_id is defined and ansible_facts.env is undefined
    - {debug: {msg: "{{ omit }}"}, register: omitted}
    - acme.kit.fronted: {}
      module_defaults: {acme.kit.front: {state: of the plugin}, acme.kit.echo: {name: not its own}}
      register: fronted
    - assert:
        that:
          - omitted.msg == 'Hello world!'
          - fronted.state == 'of the plugin' and fronted.name is none
