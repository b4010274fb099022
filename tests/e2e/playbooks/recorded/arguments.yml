- hosts: a
  gather_facts: false
  vars: {given: {msg: from a mapping}, word: two words}
  module_defaults:
    reply: {msg: by default}
  tasks:
    - {name: show pairs, debug: 'msg="{{ word }} quoted"'}
    - {name: show bare template, debug: "msg={{ word }}"}
    - {name: show args, debug: , args: {msg: from args}}
    - {name: show both, debug: msg=own, args: {msg: from args}}
    - {name: show whole, debug: "{{ given }}"}
    - {name: show whole args, debug: , args: "{{ given }}"}
    - {name: show action, action: debug msg=action}
    - {name: show action mapping, action: {module: debug, msg: mapping}}
    - {name: show long name, ansible.builtin.debug: {msg: long}}
    - {name: show defaults, reply: }
    - {name: "show {{ word }}", debug: {msg: named}}
    - debug: {msg: unnamed}
