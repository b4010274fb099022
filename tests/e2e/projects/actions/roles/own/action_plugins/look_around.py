from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        mine = dict(task_vars, extra="added")
        with open(self._find_needle("files", "note")) as note:
            return {"note": note.read(), "name": self._task.get_name(),
                    "role": self._task._role.get_name(),
                    "other": task_vars["hostvars"]["two"]["colour"], "extra": mine["extra"],
                    "shade": self._templar.template(task_vars["shade"]),
                    "absent": task_vars.get("absent", "none"), "check": self._task.check_mode}
