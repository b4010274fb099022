# Cases for test_template.c. tests/record-templates runs them through ansible-playbook and writes
# the outcomes to templates.json. Files are made in a scratch folder, which is the search path.
vars:
  name_: web
  n: 3
  ratio: 1.10
  flag: yes
  nothing: ~
  empty: ""
  line: "text\n"
  big: 1208925819614629174706176
  digits: "0123"
  json_text: '{"a": [1, true]}'
  ports: [80, 443]
  site: {name: main, tls: {port: 8443}, items: [1], _hidden: h, "a b": c}
  users: [{name: ann, groups: [a, b]}, {name: bob, groups: [c], shell: zsh}]
  vlans: {30: voice, 10: data, "20": text}
  key: tls
  nested: "{{ name_ }}-{{ n }}"
  alias: "{{ site }}"
  broken: "{{ absent }}"
  partly: {good: 1, bad: "{{ absent }}"}
  selfish: {a: 1, b: "{{ selfish.a + 1 }}"}
  loop_a: "{{ loop_b }}"
  loop_b: "{{ loop_a | upper }}"
  faulty: "{{ 1 / 0 }}"
  optional: {a: 1, b: "{{ omit }}", c: [1, "{{ omit }}"]}
  guarded: !unsafe "{{ name_ }}"
  guarded_deep: !unsafe {a: ["{{ name_ }}"]}
  guarded_number: !unsafe 12
  test_text: n == 3
  scalars: [yes, No, ON, off, y, n, ~, Null, 0644, 0o14, 089, 0x1F, 0b101, 1_000, -0, +12, 1:30,
    190:20:30, 1:60, 0:30, 1:30.5, 1.50, 1., .5, -.5, 1e3, 1.0e+3, 1.0e3, 1_0.2_5, 1.2.3, "12",
    0xFFFFFFFFFFFFFFFFF, !!str 12, !!int "12", !!float 1e3, !!bool "yes", _1]
  base: &base {a: 1, b: 2}
  merged: {z: 0, <<: [*base, {b: 3, c: 4}], a: 5}

files:
  files/motd: "  hello {{ n }}\n\n"
  files/a.conf: a
  templates/plain.j2: "{{ name_ }}:{{ site.tls.port }}\n"
  templates/lone.j2: "{{ ports }}\n"
  templates/number.j2: "{{ n }}\n"
  templates/none.j2: "{{ nothing }}"
  templates/newlines.j2: "{{ line }}\n\n"
  templates/loop.j2: "{% for k, v in vlans.items() %}\n  {{ k }}={{ v }}\n  {% endfor %}\nend\n"
  templates/block.j2: "{% if flag %}\nyes\n{% endif %}\n"
  templates/void.j2: "{% if not flag %}\nyes\n{% endif %}\n"
  templates/header.j2: "#jinja2: lstrip_blocks: True, trim_blocks: False\n  {% if flag %}\nx\n  {% endif %}\n"
  templates/delimiters.j2: "#jinja2:variable_start_string:'[%', variable_end_string:'%]'\n{{ a }} [% n %]\n"
  templates/crlf.j2: "a\r\n{{ n }}\r\n"
  templates/escapes.j2: "{{ 'a\\tb' }}\n"
  templates/include.j2: "{% for p in ports %}{% include 'part.j2' %}{% endfor %}\n"
  templates/part.j2: "{{ name_ }}:{{ p }};\n"
  templates/import.j2: "{% from 'macros.j2' import greet with context %}{{ greet('x') }}\n"
  templates/import_bare.j2: "{% import 'macros.j2' as m %}{{ m.greet('x') }}\n"
  templates/macros.j2: "{% macro greet(who) %}{{ who }}@{{ name_ }}{% endmacro %}"
  templates/child.j2: "{% extends 'parent.j2' %}{% block b %}{{ super() }}{{ n }}{% endblock %}"
  templates/parent.j2: "<{% block b %}p{% endblock %}>\n"
  templates/extra.j2: "{{ extra }} {{ nested }}"
  templates/own.j2: "{{ ansible_managed }} {{ template_path | basename }}\n"
  filter_plugins/mine.py: |
    class FilterModule:
        def filters(self):
            return {"twice": lambda value: value * 2}

templates:
  # Paths, and text around them.
  - "{{ scalars }}"
  - "{{ merged | dict2items }}"
  - "{{ n }}"
  - " {{ n }}"
  - "{{ n }}{{ n }}"
  - "{{ n }}{{ empty }}"
  - "{{ nothing }}{{ n }}"
  - "{{ nothing }}{{ nothing }}"
  - "{% set o = [] %}{% for u in users %}{{ o.append(u.name) }}{% endfor %}{{ o }}"
  - "{{ n }}\n"
  - "{{ ports }}\n"
  - "{{ ports }}\n\n"
  - "{{ name_ }}\n"
  - "{{ line }}\n"
  - "{{ line }}\n\n"
  - "a {{ line }}\n"
  - "{{ nothing }}"
  - "{{ nothing }}\n"
  - "<{{ nothing }} {{ flag }} {{ ratio }} {{ big }}>"
  - "{{ big }}"
  - "{{ big + 1 }}"
  - "{{ digits }}"
  - "{{ json_text }}"
  - "[{{ n }}, {{ n }}]"
  - "ports: {{ ports }} {{ vlans }} {{ [nothing, 'it''s'] }}"
  - "{{site.tls.port}}"
  - "{{ site['tls'][\"port\"] }}"
  - "{{ site['a b'] }}"
  - "{{ site[key].port }}"
  - "{{ site['items'] }}"
  - "{{ site._hidden }}"
  - "{{ users[-1].name }} {{ users.0.groups.1 }}"
  - "{{ users[2] }}"
  - "{{ name_[0] }}{{ name_[1:] }}"
  - "{{ vlans[30] }} {{ vlans['20'] }}"
  - "{{ vlans['30'] }}"
  - "{{ vlans[20] }}"
  - "{{ vlans.keys() | list }}"
  - "{{ alias.tls.port }}"
  - "{{ nested }}"
  - "a\r\n{{ n }}"
  - "}} {{ n }} {"
  - "{# note #}"
  - "{# note #}{{ n }}"
  - "{% raw %}{{ n }}{% endraw %}"
  - "{{- n -}} "
  - "{{ n"
  - "{{ true }}"
  - "{{ 1 }}"
  - "{{ '1' }}"
  - "{{ vars.nested }} {{ vars['site'].name }}"
  # Undefined, lazy and looping variables.
  - "{{ absent }}"
  - "a {{ site.absent }}"
  - "{{ broken }}"
  - "{{ broken | default('d') }}"
  - "{{ broken is defined }}"
  - "{{ absent.a.b | default('d') }}"
  - "{{ absent | upper | default('d') }}"
  - "{{ absent.split(',') | default('d') }}"
  - "{{ nothing.a | default('d') }}"
  - "{{ empty | default('d', true) }}"
  - "{{ partly.good }}"
  - "{{ partly }}"
  - "{{ partly | length }}"
  - "{{ partly is defined }}"
  - "{{ partly | to_json }}"
  - "a {{ partly }}"
  - "{{ [absent] }}"
  - "{{ selfish }}"
  - "{{ loop_a }}"
  - "{{ loop_a | default(1) }}"
  - "{{ faulty | default(1) }}"
  - "{{ n if flag else faulty }}"
  - "{{ flag | ternary(1, absent) }}"
  - "{{ absent | mandatory }}"
  - "{{ undef() | default(2) }}"
  - "a{{ 1 if not flag }}"
  - "{{ optional }}"
  - "{{ {'a': absent | default(omit), 'b': 1} }}"
  - "a{{ omit }}b"
  - "{{ guarded }}"
  - "{{ guarded | upper }} {{ guarded_deep.a[0] }}"
  - "{{ guarded_number }}"
  - "{{ '{{ n }}' }}"
  # Statements.
  - "{% if flag %}{{ ports }}{% endif %}"
  - "{% if not flag %}x{% endif %}"
  - "{% for p in ports %}{{ p }}{{ ',' if not loop.last else '' }}{% endfor %}"
  - "{% set found = [] %}{% for u in users %}{% set _ = found.append(u.name) %}{% endfor %}{{ found }}"
  - "{% set _ = site.tls.update({'x': 1}) %}{{ site.tls }}"
  - "{% set _ = users[0].groups.append('z') %}{{ users | map(attribute='groups') }}"
  - "{% set ns = namespace(sum=0) %}{% for p in ports %}{% set ns.sum = ns.sum + p %}{% endfor %}{{ ns.sum }}"
  - "{% if not flag %}{% set n = 9 %}{% endif %}{{ n }}"
  - "{% macro m(x) %}<{{ x }}{{ caller() }}>{% endmacro %}{% call m(n) %}{{ name_ }}{% endcall %}"
  - "{% filter upper %}{{ name_ }}!{% endfilter %}"
  - "{{ name_.__class__ }}"
  # Filters and tests.
  - "{{ range(3) | list }}"
  - "{{ (1, 2) }}"
  - "{{ users | map(attribute='name') }}"
  - "{{ users | selectattr('shell', 'defined') | map(attribute='name') | join }}"
  - "{{ users | map(attribute='shell') | map('default', 'sh') }}"
  - "{{ users | map(attribute='shell', default='sh') }}"
  - "{{ users | map(attribute='shell') | select('defined') }}"
  - "{{ users | map(attribute='shell') | join }}"
  - "{{ users | groupby('name') | first }}"
  - "{{ site.tls.items() | list }}"
  - "{{ site.tls | combine({'a': 1}) | to_json }}"
  - "{{ vlans | to_json }}"
  - "{{ users | to_nice_yaml }}"
  - "{{ json_text | from_json }}"
  - "{{ 'a: [1]' | from_yaml }}"
  - "{{ 'yes' | bool }}"
  - "{{ name_ | regex_replace('^(\\w)', '\\1\\1') }}"
  - "{{ 'a\\nb' }}"
  - "{% set s = 'a\\nb' %}{{ s }}"
  - "{{ name_ | b64encode }} {{ name_ | hash('sha1') }} {{ '/a/b' | basename }} {{ 'a b' | quote }}"
  - "{{ [1, 1, 2] | unique }}"
  - "{{ ports | zip(ports) }}"
  - "{{ ['tls'] | map('extract', site, 'port') }}"
  - "{{ 1000 | random(seed='s') }}"
  - "{{ '2020-01-02 03:04:05' | to_datetime }}"
  - "{{ [n, ratio, name_, site, ports, nothing] | map('type_debug') }}"
  - "{{ ['1.10' is version('1.9', '>'), name_ is match('w'), {'failed': true} is failed, site is mapping] }}"
  - "{{ ports | ansible.builtin.flatten | ansible.builtin.length }}"
  - "{{ n | twice }}"
  - "{{ n | absent_filter }}"
  - "{{ n | absent_filter if not flag else 1 }}"
  - "{{ ['twice' is filter, 'absent_filter' is filter] }}"
  - "{{ 'é😀' | upper }}"
  # Lookups.
  - "{{ lookup('env', 'MODBALL_ABSENT') }}"
  - "{{ lookup('env', 'MODBALL_ABSENT', default='d') }}"
  - "{{ lookup('file', 'motd') }}"
  - "{{ lookup('ansible.builtin.file', 'files/motd', rstrip=false) }}"
  - "{{ lookup('file', 'a.conf', 'a.conf') }}"
  - "{{ lookup('file', '{{ \"a\" }}.conf') }}"
  - "{{ query('file', 'a.conf') }}"
  - "{{ lookup('file', 'absent') }}"
  - "{{ lookup('file', 'absent', errors='ignore') }}"
  - "{{ q('file', 'absent', errors='ignore') }}"
  - "{{ lookup('file', absent) | default('d') }}"
  - "{{ lookup('first_found', ['absent', 'files/motd']) | basename }}"
  - "{{ lookup('first_found', {'files': ['absent', 'part.j2'], 'paths': ['templates']}) | basename }}"
  - "{{ lookup('first_found', ['absent'], skip=true) }}"
  - "{{ lookup('first_found', 'absent') }}"
  - "{{ q('fileglob', '*.conf') | map('basename') }}"
  - "{{ lookup('fileglob', 'absent*') }}"
  - "{{ lookup('vars', 'nested') }} {{ lookup('vars', 'absent', default=1) }}"
  - "{{ lookup('vars', 'absent') }}"
  - "{{ q('varnames', '^loop_') }}"
  - "{{ lookup('dict', vlans) }}"
  - "{{ lookup('items', ports, [[1]]) }}"
  - "{{ lookup('template', 'plain.j2') }}"
  - "{{ lookup('template', 'lone.j2') }}"
  - "{{ lookup('template', 'void.j2') }}"
  - "{{ lookup('template', 'extra.j2', template_vars={'extra': 1, 'n': 4}) }}"

conditions:
  - flag
  - not flag
  - n
  - name_
  - nothing
  - absent
  - absent is defined and absent > 1
  - n == 3 and 443 in ports
  - "'b' in users[0].groups"
  - "'b' not in users[0].groups"
  - name_ in users[0].groups
  - name_  not  in users[1]['groups']
  - "'80' in ports"
  - "'we' in name_"
  - "'tls' in site"
  - "'x' in absent"
  - "'c' in users[0].groups or flag"
  - "{{ flag }}"
  - "{{ n > 5 }}"
  - "{{ test_text }}"
  - "{{ guarded }}"
  - test_text
  - name_ == '{{ name_ }}'
  - "{{ n }} == 3"
  - "'a\\nb' | length == 3"
  - name_ is match('\w+')
  - ""
  - "true"
  - n ==
  - false
  - 1
  - [flag, n > 5, absent]
  - []

loops:
  - {items: "{{ ports }}"}
  - {items: [1, [2, [3]], "{{ ports }}"]}
  - {items: "{{ name_ }}"}
  - {items: "{{ absent }}"}
  - {list: [[1], 2]}
  - {dict: "{{ vlans }}"}
  - {dict: "{{ ports }}"}
  - {nested: [[a, b], "{{ ports }}"]}
  - {together: [[a], "{{ ports }}"]}
  - {indexed_items: "{{ ports }}"}
  - {subelements: ["{{ users }}", groups]}
  - {sequence: "start=2 end={{ n * 2 }} stride=2 format=h%02d"}
  - {sequence: count=2}
  - {sequence: count=0}
  - {sequence: 4-6}
  - {file: [a.conf]}

renders:
  - {src: plain.j2}
  - {src: plain.j2, newline_sequence: "\r\n"}
  - {src: lone.j2}
  - {src: none.j2}
  - {src: number.j2}
  - {src: newlines.j2}
  - {src: loop.j2}
  - {src: loop.j2, lstrip_blocks: yes}
  - {src: loop.j2, trim_blocks: "no"}
  - {src: block.j2}
  - {src: void.j2}
  - {src: header.j2}
  - {src: delimiters.j2}
  - {src: crlf.j2}
  - {src: escapes.j2}
  - {src: include.j2}
  - {src: import.j2}
  - {src: import_bare.j2}
  - {src: child.j2}
  - {src: own.j2}
  - {src: extra.j2}
