#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule(dict(msg={}, name={}, state={}), supports_check_mode=True)
module.exit_json(ansible_facts={"echoed": True}, **module.params)
