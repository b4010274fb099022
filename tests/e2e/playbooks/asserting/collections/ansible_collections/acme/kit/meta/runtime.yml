requires_ansible: '>=2.14'
action_groups:
  tools: [echo]
  all: [{metadata: {extend_group: [tools]}}, ansible.builtin.debug]
plugin_routing:
  modules:
    old_echo: {redirect: acme.kit.echo}
    fronted: {redirect: acme.kit.echo}
  action:
    fronted: {redirect: acme.kit.front}
