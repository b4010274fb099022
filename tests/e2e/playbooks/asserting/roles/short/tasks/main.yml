- block:
    - meta: end_role
  always:
    - fail: {}
- fail: {}
