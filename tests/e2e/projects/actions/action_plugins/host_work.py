"""Uses each way that an action plugin has to reach its host."""
from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    TRANSFERS_FILES = True

    def run(self, tmp=None, task_vars=None):
        result = super().run(tmp, task_vars)
        folder = self._connection._shell.tmpdir
        script = self._transfer_data(self._connection._shell.join_path(folder, "script"),
                                     "#!/bin/sh\ncat; echo \"$1\" >&2; exit 3\n")
        self._fixup_perms2([folder, script])
        ran = self._low_level_execute_command(f"{script} aside", in_data=b"fed")
        self._connection.fetch_file(script, self._task.args["fetch_to"])
        stat = self._execute_remote_stat(script, task_vars, follow=False)
        self._connection.reset()
        echo = self._execute_module("ansible.legacy.command", task_vars=task_vars,
                                    module_args={"argv": ["printenv", "FLAVOUR"]})
        return dict(result, folder=folder, ran=[ran["rc"], ran["stdout"], ran["stderr"].strip()],
                    executable=stat["xusr"], flavour=echo["stdout"])
