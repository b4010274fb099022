- name: count
  set_fact: {left: "{{ left - 1 }}"}
- name: again
  include_tasks: countdown.yml
  when: left > 0
