proxy_dir: "{{ stack_root }}/proxy"
proxy_port: 8080
proxy_tls_port: 8443
proxy_settings:
  - {key: listen, value: "{{ proxy_port }}"}
proxy_features: [compress, rewrite]
proxy_retired_features: []
proxy_snippets: []
proxy_retired_snippets: []
proxy_manage_sites: true
proxy_drop_welcome_page: false
proxy_sites:
  - name: shop.example.org
    aliases: [www.shop.example.org, store.example.org]
    root: "{{ stack_root }}/www/shop"
  - name: blog.example.org
    root: "{{ stack_root }}/www/blog"
    index: start.html
    headers: {X-Frame-Options: DENY, Cache-Control: no-store}
proxy_tls_sites: []
