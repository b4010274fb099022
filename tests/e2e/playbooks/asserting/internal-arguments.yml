# env: ANSIBLE_SELINUX_SPECIAL_FS=one,two ANSIBLE_SYSLOG_FACILITY=LOG_LOCAL1
- hosts: localhost
  gather_facts: false
  tasks:
    - {internal_args: {}, register: plain}
    - internal_args: {}
      vars:
        ansible_no_target_syslog: true
        ansible_syslog_facility: LOG_LOCAL2
        ansible_socket: /some/socket
        ansible_shell_executable: /bin/bash
      register: given
    - assert:
        that:
          - not plain.seen.no_log and given.seen.no_log
          - plain.seen.syslog_facility == 'LOG_LOCAL1' and given.seen.syslog_facility == 'LOG_LOCAL2'
          - plain.seen.socket is none and given.seen.socket == '/some/socket'
          - given.seen.shell_executable == '/bin/bash'
          - plain.seen.selinux_special_fs == ['one', 'two']
