#!/usr/bin/python
"""Says how many bytes a quota allows."""
from ansible.module_utils.basic import AnsibleModule
from ansible_collections.acme.tools.plugins.module_utils.sizes import to_bytes


def main() -> None:
    module = AnsibleModule({"size": {"required": True}})
    module.exit_json(bytes=to_bytes(module.params["size"]))


if __name__ == "__main__":
    main()
