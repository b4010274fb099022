- hosts: a
  gather_facts: false
  ignore_errors: true
  roles:
    - strict
    - {role: strict, count: "3", kinds: [y], owner: {admin: "yes"}}
    - {role: strict, count: three}
    - {role: strict, count: 1, kinds: [x, z]}
    - {role: strict, count: 1, owner: {admin: perhaps}}
    - {role: strict, count: 1, owner: {unknown: 1}}
  tasks:
    - import_role: {name: strict, rolespec_validate: false}
