app_dir: "{{ stack_root }}/app/{{ app_release }}"
app_from_source: false
app_extra_packages: []
app_manage_settings: true
app_use_cache: true
app_use_compiler: "1"
app_use_pools: false
app_pools:
  - {name: www, workers: 8}
app_memory: 256M
app_seconds: 60
app_upload: 64M
app_uploads: 20
app_zone: Etc/UTC
app_show_errors: "Off"
app_session_store: files
app_session_seconds: 1440
app_forbidden: []
app_cache_size: 96M
app_cache_for_shell: "0"
app_compiler_memory: 96
app_compiler_files: 4096
app_compiler_recheck: 2
app_compiler_skip: ""
