"""Prints the seconds that a running Ansible takes to pack ping, with nothing cached."""
import time

from ansible.executor.module_common import modify_module
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.loader import module_loader
from ansible.template import Templar

path = module_loader.find_plugin("ping")
templar = Templar(DataLoader())
start = time.perf_counter()
packed = modify_module("ping", path, {}, templar, module_compression="ZIP_DEFLATED",
                       task_vars={"ansible_python_interpreter": "/usr/bin/python3"})[0]
assert b"ANSIBALLZ" in packed
print(time.perf_counter() - start)
