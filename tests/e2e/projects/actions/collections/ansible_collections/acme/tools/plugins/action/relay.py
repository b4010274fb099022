"""Hands the work to another action plugin."""
from ansible.errors import AnsibleActionFail, AnsibleActionSkip
from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        task = self._task.copy()
        action = task.args.pop("action")
        task.untemplated_args = task.args
        if action == "skip":
            raise AnsibleActionSkip("not today")
        if action == "refuse":
            raise AnsibleActionFail("never", result={"code": 7})
        return self._shared_loader_obj.action_loader.get(
            f"ansible.builtin.{action}", task=task, connection=self._connection,
            play_context=self._play_context, loader=self._loader, templar=self._templar,
            shared_loader_obj=self._shared_loader_obj).run(task_vars=task_vars)
