- hosts: a
  gather_facts: false
  tasks:
    - name: show names
      debug: {msg: "{{ n }} {{ fruit }}"}
      loop: [fig, lime]
      loop_control: {loop_var: fruit, index_var: n, label: "{{ n }}", pause: 0.01}
    - name: show extended
      debug: {msg: "{{ ansible_loop }}"}
      loop: [x, y, z]
      loop_control: {extended: true}
    - name: show break
      debug: {msg: "{{ item }}"}
      loop: [false, true, false]
      loop_control: {break_when: item}
