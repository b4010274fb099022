- hosts: localhost
  gather_facts: false
  vars: {shape: {name: square, more: {size: 2}}}
  tasks:
    - include_vars: {file: parts/shape.yml, hash_behaviour: merge}
    - assert: {that: [shape.name == 'square', shape.corners == 4, "shape.more == {'size': 2, 'colour': 'red'}"]}
