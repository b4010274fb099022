store_dir: "{{ stack_root }}/store"
store_admin: root
store_operator: root
store_reset_admin: false
store_reset_operator: false
store_port: 5400
store_address: 0.0.0.0
store_cache_mb: 256
store_connections: 150
store_sort_kb: 1024
store_packet_mb: 64
store_journal_mb: 128
store_lock_seconds: 50
store_idle_seconds: 28800
store_resolve_names: false
store_trace_slow: false
store_slow_seconds: 2
store_audit_log: ""
store_modes: [strict, no_zero_dates]
store_overrides: []
store_databases: []
store_accounts: []
store_mirror_role: ""
store_mirror_source: ""
store_mirror_account: {}
