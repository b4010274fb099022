"""A module with no native twin, as a real database's would be."""
from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule({"name": {"required": True},
                        "state": {"default": "present", "choices": ["present", "absent"]}})
name, wanted = module.params["name"], module.params["state"] == "present"
query = ["/etc/init.d/stack-store", "query"]
exists = name in module.run_command([*query, "databases"], check_rc=True)[1].split()
if exists != wanted:
    module.run_command([*query, f"{'create' if wanted else 'drop'} {name}"], check_rc=True)
module.exit_json(changed=exists != wanted, name=name)
