- hosts: a
  gather_facts: false
  vars: {things: [x, [y, z], {k: v}], nothing: []}
  tasks:
    - {name: show loop, debug: {msg: "{{ item }}"}, loop: "{{ things }}"}
    - {name: show with_items, debug: {msg: "{{ item }}"}, with_items: "{{ things }}"}
    - {name: show with_list, debug: {msg: "{{ item }}"}, with_list: "{{ things }}"}
    - {name: show one item, debug: {msg: "{{ item }}"}, with_items: word}
    - {name: show with_dict, debug: {msg: "{{ item.key }}={{ item.value }}"}, with_dict: {z: 1, y: 2}}
    - {name: empty, debug: {}, loop: "{{ nothing }}", register: r}
    - {name: show empty, debug: {msg: ["{{ r.results }}", "{{ r.skipped }}"]}}
    - {name: not a list, debug: {}, loop: "{{ inventory_hostname }}", ignore_errors: true}
    - {name: undefined, debug: {}, loop: "{{ missing }}", ignore_errors: true}
    - {name: undefined but skipped, debug: {}, loop: "{{ missing }}", when: false}
