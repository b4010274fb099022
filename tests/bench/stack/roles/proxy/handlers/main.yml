- name: Restart the proxy
  service: {name: "{{ proxy_service }}", state: restarted, use: sysvinit}
