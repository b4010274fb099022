- name: a role that is listed and included
  hosts: a
  gather_facts: false
  roles: [watch]
  tasks:
    - {name: notify, debug: {}, changed_when: true, notify: [show watch, show own]}
    - {name: include, include_role: {name: watch}, vars: {use: included}}
  handlers: &own
    - {name: show own, debug: {msg: own}, listen: news}

- name: a role that is listed and imported
  hosts: a
  gather_facts: false
  roles: [watch]
  tasks:
    - {import_role: {name: watch}, vars: {use: imported}}
    - {name: notify, debug: {}, changed_when: true, notify: news}
  handlers: *own

- name: a dependency that is listed too
  hosts: a
  gather_facts: false
  roles: [watcher, watch]
  tasks:
    - {name: notify, debug: {}, changed_when: true, notify: news}
  handlers: *own

- name: a listener and a namesake that come after the notification
  hosts: a,b
  gather_facts: false
  tasks:
    - {name: notify, debug: {}, changed_when: on_a, notify: news}
    - {name: notify, debug: {}, changed_when: on_b, notify: show watch}
    - {name: include, include_role: {name: watcher}}
  handlers:
    - {name: show own, debug: {msg: own}, listen: news}
    - {name: show watch, debug: {msg: hidden}}

- name: a listener with no name runs for each use of its role
  hosts: a
  gather_facts: false
  roles: [watch]
  tasks:
    - {name: include, include_role: {name: watch}}
    - {name: notify, debug: {}, changed_when: true, notify: gossip}
