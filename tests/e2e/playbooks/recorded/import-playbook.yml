- import_playbook: plays/inner.yml
- import_playbook: plays/inner.yml
  vars: {word: outer}
- import_playbook: plays/inner.yml
  when: on_b
