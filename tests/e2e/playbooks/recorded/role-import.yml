- hosts: a
  gather_facts: false
  tasks:
    - {name: show before, debug: {msg: "{{ shape }}"}}
    - {import_role: {name: app}, vars: {size: given}}
    - import_role: name=base
    - {import_role: {name: again}, when: false}
    - {name: qualified, debug: {}, changed_when: true, notify: "app : show app handler"}
