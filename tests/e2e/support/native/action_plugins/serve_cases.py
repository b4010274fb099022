"""Has Ansible run many modules within one task, each in its usual way.

The task's `fd` is a socket. The first line out is Ansible's version. Then each line in,
{"module", "args", "cwd", "env"}, gives one line out: {"rc", "stdout", "stderr"}.
"""
import json
import shlex
import socket

from ansible.plugins.action import ActionBase
from ansible.release import __version__


class ActionModule(ActionBase):
    def _update_module_args(self, module_name, module_args, *rest, **options):
        """The case alone says what the module gets."""

    def _compute_environment_string(self, *_):
        pairs = [f"{name}={value}" for name, value in self.request["env"].items()]
        return shlex.join(["env", "-i", "-C", self.request["cwd"], *pairs])

    def _parse_returned_data(self, output, *_):
        self.reply = {key: output[key] for key in ("rc", "stdout", "stderr")}
        return {}

    def run(self, tmp=None, task_vars=None):
        with socket.socket(fileno=int(self._task.args["fd"])).makefile("rw") as stream:
            print(__version__, file=stream, flush=True)
            for self.request in map(json.loads, iter(stream.readline, "")):
                self._execute_module(module_name="ansible.builtin." + self.request["module"],
                                     module_args=self.request["args"], task_vars=task_vars)
                print(json.dumps(self.reply), file=stream, flush=True)
        return {}
