layer: include_vars
lazy: "{{ word }}!"
