"""--version in the installed Ansible's own words, which tools parse, and a line for modball."""
import os
import sys

root, program, modball_version = sys.argv[1:]
sys.path[:] = [root, *filter(None, sys.path)]  # nothing is imported from the working directory
sys.argv[:] = [program]

from ansible.cli.arguments.option_helpers import version  # noqa: E402

print(version(os.path.basename(program)))
print(f"  modball version = {modball_version}")
