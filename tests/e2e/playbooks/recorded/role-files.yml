- hosts: a
  gather_facts: false
  roles: [tools]
  tasks:
    - {name: its module, role_module: {}}
    - {name: not its file, copy: {src: note.txt, dest: /nowhere}, check_mode: true, ignore_errors: true}
    - name: nor its template
      template: {src: line.j2, dest: /nowhere}
      check_mode: true
      ignore_errors: true
    - {name: nor its variables, include_vars: other.yml, ignore_errors: true}
