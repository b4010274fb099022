- hosts: localhost
  gather_facts: false
  vars: {top: "{{ lookup('env', 'HOME') }}"}
  tasks:
    - shell: cd {{ top }} && mkdir -p in/keys && echo x >in/keys/zebra && ln -s zebra in/keys/alias
    - copy: {src: "{{ top }}/in", dest: "{{ top }}/out/", directory_mode: '0700', local_follow: false}
    - copy: {content: hello, dest: "{{ top }}/greeting", mode: preserve}
    - {command: "stat -c %a {{ top }}/out/in {{ top }}/out/in/keys {{ top }}/greeting", register: modes}
    - assert: {that: "modes.stdout_lines == ['700', '700', '600']"}
