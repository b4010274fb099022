- name: show the role's module
  role_module:
- name: load
  include_vars: other.yml
- name: show lookups
  debug:
    msg: ["{{ lookup('file', 'note.txt') }}", "{{ lookup('template', 'line.j2') }}", "{{ other }}"]
