from_file: common
layer: vars_files
greeting: "hello {{ inventory_hostname }}"
