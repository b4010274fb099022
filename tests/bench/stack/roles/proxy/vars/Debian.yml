proxy_usual_packages: [openssh-server, openssh-client]
proxy_service: stack-proxy
proxy_user: root
