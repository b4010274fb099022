#!/usr/bin/python3
import sys

from ansible.module_utils.basic import AnsibleModule

AnsibleModule({}).exit_json(executable=sys.executable)
