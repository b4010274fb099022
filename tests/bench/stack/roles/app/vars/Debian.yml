app_usual_release: "7.3"
app_usual_packages: [python3, python3-apt, python3-distro, python3-jinja2, python3-yaml,
                     python3-pytest, rsync, curl, file, bzip2, e2fsprogs, procps, sudo]
app_usual_front: stack-proxy
app_usual_homes: ["{{ app_dir }}/pool", "{{ app_dir }}/embedded", "{{ app_dir }}/shell"]
app_usual_addon_dirs:
  - "{{ app_dir }}/pool/addons"
  - "{{ app_dir }}/embedded/addons"
  - "{{ app_dir }}/shell/addons"
app_usual_cache_file: 20-cache.conf
app_usual_compiler_file: 10-compiler.conf
app_usual_pool_home: "{{ app_dir }}/pool"
app_usual_pool_service: stack-pool
app_usual_pool_file: "{{ app_usual_pool_home }}/addons/www.pool"
app_usual_pool_user: bob
app_usual_pool_group: bob
