- name: Restart the front
  service: {name: "{{ app_front }}", state: restarted, use: sysvinit}
