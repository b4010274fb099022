"""The worker that runs an action plugin: see action/plugin.c."""
from __future__ import annotations

import os
import traceback
from typing import Any

from ansible import context, errors
from ansible.playbook.play_context import PlayContext
from ansible.plugins import loader as loaders
from ansible.template import Templar

import mb_worker
from mb_connection import Connection, link_actions
from mb_model import DescribedPlay, make_task
from mb_prompt import take_over_prompts
from mb_task_vars import Variables, trusted, unsafe
from mb_values import Failure
from mb_variables import LazyMapping, Place

try:
    from ansible._internal._task import TaskContext
except ImportError:  # before 2.19
    from contextlib import nullcontext as TaskContext


def mark_arguments(value: Any, written: Any) -> Any:
    """Only text that stands in the playbook just so may be evaluated, as a condition perhaps."""
    if isinstance(value, dict) and isinstance(written, dict):
        return {key if key in written else unsafe(key): mark_arguments(part, written.get(key))
                for key, part in value.items()}
    if isinstance(value, list) and isinstance(written, list) and len(value) == len(written):
        return list(map(mark_arguments, value, written))
    if isinstance(value, str) and value == written and not any(
            opening in value for opening in ("{{", "{%", "{#")):
        return trusted(value)
    return unsafe(value)


def make_play_context(task: Any, target: dict[str, Any]) -> PlayContext:
    options, become = target["options"], target["become"] or {}
    play_context = PlayContext()
    for name, value in {
        **options, **become, "become": bool(become), "connection": target["transport"],
        "remote_addr": options["host"], "check_mode": task.check_mode, "diff": task.diff,
        "no_log": task.no_log,
    }.items():
        setattr(play_context, name, value)
    return play_context


def result_of(error: Exception) -> dict[str, Any]:
    result = {"failed": True, "msg": str(error)}
    if isinstance(error, errors.AnsibleConnectionFailure):
        return {"unreachable": True, "msg": str(error)}
    if isinstance(error, errors.AnsibleActionSkip):
        result = {"skipped": True, "msg": str(error)}
    if isinstance(error, (errors.AnsibleActionFail, errors.AnsibleActionSkip)):
        more = error.result_contribution if hasattr(error, "result_contribution") else error.result
        return {**more, **result}
    if not isinstance(error, (errors.AnsibleError, Failure)):
        result["msg"] = f"Unexpected failure during module execution: {error}"
        result["exception"] = traceback.format_exc()
    return result


class Program(mb_worker.Program):
    def find(self, name: str) -> Any:
        plugin = loaders.action_loader.get(name, class_only=True)
        if not plugin:
            raise Failure(f"Ansible cannot load the action plugin {name}")
        return plugin

    def job_bypasses_host_loop(self, name: str) -> bool:
        return bool(getattr(self.find(name), "BYPASS_HOST_LOOP", False))

    def job_run(self, name: str, description: dict[str, Any], given: dict[str, Any],
                target: dict[str, Any]) -> Any:
        task = make_task(description, DescribedPlay())
        task.args = mark_arguments(given.pop("args"), task.args)
        task.untemplated_args = dict(task.args)
        task.environment = [unsafe(given.pop("environment") or {})]
        self.loader.set_basedir(given.pop("playbook_dir"))
        keyboard = take_over_prompts(self.display, self.channel, given.pop("is_interactive"))
        for keyword, value in given.items():
            setattr(task, keyword, unsafe(value))
        context.CLIARGS = type(context.CLIARGS)(
            {"check": task.check_mode, "diff": task.diff, "verbosity": self.display.verbosity})
        connection = Connection(self.channel, make_play_context(task, target), target)
        connection._new_stdin = keyboard
        link_actions(connection)
        try:
            with TaskContext(task):
                return self.run(name, task, connection)
        except Exception as error:
            return result_of(error)

    def run(self, name: str, task: Any, connection: Connection) -> Any:
        variables = Variables(LazyMapping(Place(self.channel)),
                              lambda name: trusted is str and self.channel.ask("is written", name))
        if trusted is str:  # before 2.19 it is text, which a plugin may look for in what it renders
            variables["omit"] = f"__omit_place_holder__{os.urandom(20).hex()}"
        else:
            del variables["omit"]
        self.find(name)
        action = loaders.action_loader.get(
            name, task=task, connection=connection, play_context=connection._play_context,
            loader=self.loader, templar=Templar(loader=self.loader, variables=variables),
            shared_loader_obj=loaders)
        try:
            return action.run(task_vars=variables)
        finally:
            action.cleanup()
