# A made-up web stack, with the mix of tasks that the popular public roles have. Its packages are
# ones that the tests need anyway, and its daemons are the init script beside this file.
- hosts: all
  become: true
  vars:
    stack_root: /srv/stack
  roles:
    - {role: proxy, tags: proxy}
    - store
    - app
