proxy_site_suffix: .site
