store_usual:
  packages: [sudo, procps]
  client: python3-apt
  service: stack-store
  config: "{{ store_dir }}/store.conf"
  overrides_dir: "{{ store_dir }}/conf.d"
  socket: /run/store.sock
  pid_file: /run/store.pid
  error_log: "{{ store_dir }}/log/errors"
  slow_log: "{{ store_dir }}/log/slow"
  wide_keys: true
