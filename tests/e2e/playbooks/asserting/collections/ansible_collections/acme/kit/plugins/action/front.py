from ansible.plugins.action.normal import ActionModule  # noqa: F401
