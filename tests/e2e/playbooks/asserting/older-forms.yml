# oracle: 2.14
# flags: --template-rules installed
- hosts: localhost
  gather_facts: false
  user: deploy
  vars:
    - first: 1
    - which: note
  tasks:
    - include: parts/note.yml word=static
    - {include: "parts/{{ which }}.yml word={{ item }}", loop: [a, b], become: false}
    - {import_role: {name: sized}, vars: {size: 3}, register: unused}
    - assert: {that: [first == 1, "notes == ['static', 'a', 'b']", size == 3]}
    - set_fact: {word: fact}
    - {include: parts/note.yml, vars: {word: parameter}}
    - {import_tasks: parts/note.yml, vars: {word: hidden}}
    - include: parts/note.yml word=hidden
    - assert: {that: "notes[3:] == ['parameter', 'fact', 'fact']"}
