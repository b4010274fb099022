ansible_host: 127.0.0.4
ansible_user: dee
ansible_port: 2204
