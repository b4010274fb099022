- name: Refresh old package lists
  apt: {update_cache: true, cache_valid_time: 86400}
- name: Install the proxy
  apt: {name: "{{ proxy_packages }}"}
