layer: host_vars
