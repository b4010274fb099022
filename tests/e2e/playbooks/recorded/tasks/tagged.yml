- name: inner untagged
  debug: {msg: here}
- name: inner red
  debug: {msg: here}
  tags: red
