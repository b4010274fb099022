"""A result as callback plugins expect it, with the hints that Ansible leaves in it for them."""
from __future__ import annotations

from typing import Any

from ansible.executor import task_result
from ansible.inventory.host import Host
from ansible.playbook.role_include import IncludeRole
from ansible.playbook.task_include import TaskInclude

SHOWN_ALWAYS = {"ansible.builtin.debug", "ansible.builtin.assert"}
SHOWN_RARELY = {"ansible.builtin.setup", "ansible.builtin.gather_facts"}


def hints_for(task: Any, report: dict[str, Any]) -> dict[str, Any]:
    """For a report of one item, or of a task that has no loop."""
    hints = {"_ansible_no_log": report["no_log"]}
    if report["delegate"]:
        hints["_ansible_delegated_vars"] = {"ansible_host": report["delegate"]}
    if report["status"] == "skipped":
        return hints
    if task.resolved_action in SHOWN_ALWAYS and not task.args.get("quiet"):
        hints["_ansible_verbose_always"] = True
    elif task.resolved_action in SHOWN_RARELY:
        hints["_ansible_verbose_override"] = True
    elif isinstance(task, TaskInclude) and report["status"] == "ok" and not report["no_log"]:
        hints["include_args"] = args = dict(task.args)
        if not isinstance(task, IncludeRole):
            hints["include"] = args.pop("_raw_params", None) or args.pop("file", None)
    return hints


def sum_up(report: dict[str, Any], item_hints: list[dict[str, Any]]) -> dict[str, Any]:
    """The value of a loop. Under no_log each item is as censored as the whole."""
    value = report["value"]
    items = [value] * len(item_hints) if report["no_log"] else value["results"]
    value = dict(value, results=[{**item, **hints} for item, hints in zip(items, item_hints)])
    return dict(value, _ansible_no_log=True) if report["no_log"] else value


def make_result(host: Host, task: Any, value: dict[str, Any]) -> Any:
    fields = {"name": task.name, "ignore_errors": task.ignore_errors, "args": task.args}
    if not hasattr(task_result, "_RawTaskResult"):
        return task_result.TaskResult(host, task, value, fields)

    # From 2.19 on, these are objects.
    from ansible.module_utils._internal import _messages as messages
    for key, kind in (("warnings", messages.WarningSummary),
                      ("deprecations", messages.DeprecationSummary)):
        if isinstance(value.get(key), list):
            texts = (part.get("msg") if isinstance(part, dict) else part for part in value[key])
            value[key] = [kind(event=messages.Event(msg=str(text))) for text in texts]
    if value.get("exception"):
        value["exception"] = messages.ErrorSummary(event=messages.Event(
            msg=str(value.get("msg", "")), formatted_traceback=str(value["exception"])))
    return task_result._RawTaskResult(host, task, value, fields)
