"""The worker that runs callback plugins: see strategy/callbacks.c."""
from __future__ import annotations

import atexit
import os
import re
import sys
import threading
from typing import Any

from ansible import constants, context
from ansible.executor import task_result
from ansible.executor.stats import AggregateStats
from ansible.executor.task_queue_manager import TaskQueueManager
from ansible.inventory.host import Host
from ansible.playbook import Playbook
from ansible.playbook.included_file import IncludedFile
from ansible.utils import color

import mb_worker
from mb_model import DescribedPlay, make_task
from mb_task_vars import Variables, unsafe
from mb_variables import LazyMapping, Place

# All that could steer a terminal, with the bytes that are not UTF-8.
CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\udc80-\udcff]|\r(?!\n)")

# Their results are shown at any verbosity.
SPEAKING = {"ansible.builtin.debug", "ansible.builtin.assert"}

DEFAULT = "ansible.builtin.default"


def choose_stdout_plugin(wanted: str | None, heeds_settings: bool) -> str:
    """A flag beats the settings, and they beat the command's own choice."""
    configured = constants.DEFAULT_STDOUT_CALLBACK if heeds_settings else "default"
    return wanted if wanted and (wanted == "oneline" or configured == "default") else configured


def printable(value: Any) -> Any:
    """What a callback prints goes out as it is, with its colours. So a host's control characters
    are spelled out before a callback sees them."""
    if isinstance(value, str):
        return CONTROLS.sub(lambda found: f"\\x{ord(found[0]) & 0xff:02x}", value)
    if isinstance(value, dict):
        return {printable(key): printable(part) for key, part in value.items()}
    return [printable(part) for part in value] if isinstance(value, list) else value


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


class VariableManager:
    """What callbacks use of Ansible's."""

    def __init__(self, channel: Any, extra_vars: dict[str, Any]) -> None:
        self._channel = channel
        self.extra_vars = self._extra_vars = extra_vars

    def get_vars(self, play: Any = None, host: Any = None, *unused: Any, **more: Any) -> Any:
        variables = Variables(LazyMapping(Place(self._channel)))
        return variables | variables["hostvars"][host.name] if host else variables


class Program(mb_worker.Program):
    def take_over_display(self) -> None:
        """Ansible's own stays, for callbacks to print with and to replace."""
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[attr-defined]
        decode = self.channel.decoder.decode
        setattr(self.channel.decoder, "decode", lambda line: printable(decode(line)))

    def job_load(self, arguments: dict[str, Any], may_take_stdout: bool,
                 stdout_plugin: str | None, is_adhoc: bool, has_colour: bool) -> bool:
        """Returns whether a plugin takes the place of modball's own output."""
        self.variables = VariableManager(self.channel, unsafe(arguments.pop("extra_vars") or {}))
        self.plays: dict[str, Any] = {}
        self.tasks: dict[str, Any] = {}
        self.hosts: dict[str, Host] = {}
        color.ANSIBLE_COLOR = has_colour
        context.CLIARGS = type(context.CLIARGS)(
            dict(arguments, tags=arguments["tags"] or ["all"], verbosity=self.display.verbosity))

        # Which plugins run, and how they are called, differs by version. This knows.
        heeds_settings = not is_adhoc or constants.DEFAULT_LOAD_CALLBACK_PLUGINS
        name = choose_stdout_plugin(stdout_plugin, heeds_settings) if may_take_stdout else DEFAULT
        self.manager = TaskQueueManager(None, self.variables, self.loader, {}, name, heeds_settings)
        self.manager.load_callbacks()
        for stream in 1, 2:
            os.set_inheritable(stream, True)
        first = getattr(self.manager, "_stdout_callback", None) or self.manager._callback_plugins[0]
        is_default = type(first).__module__ == "ansible.plugins.callback.default"
        takes_stdout = may_take_stdout and (is_adhoc or bool(stdout_plugin) or not is_default)
        if not takes_stdout:
            first.disabled = True
        return takes_stdout

    def send(self, event: str, *args: Any, **kwargs: Any) -> None:
        self.manager.send_callback(f"v2_{event}", *args, **kwargs)

    def host(self, name: str) -> Host:
        if name not in self.hosts:
            self.hosts[name] = Host(name)
        return self.hosts[name]

    def job_playbook(self, path: str) -> None:
        playbook = Playbook(self.loader)
        playbook._file_name, playbook._basedir = path, os.path.dirname(os.path.abspath(path))
        self.loader.set_basedir(playbook._basedir)
        self.send("playbook_on_start", playbook)

    def job_play(self, identity: str, description: dict[str, Any], has_hosts: bool) -> None:
        self.play = self.plays.setdefault(identity, DescribedPlay())
        self.play.check_mode = context.CLIARGS["check"]
        self.play.describe(description)
        self.play._variable_manager, self.play._loader = self.variables, self.loader
        self.tasks.clear()
        self.send("playbook_on_play_start", self.play)
        if not has_hosts:
            self.send("playbook_on_no_hosts_matched")

    def job_task(self, identity: str, description: dict[str, Any], is_new: bool) -> None:
        if is_new or identity not in self.tasks:
            self.tasks[identity] = make_task(description, self.play)
        self.task = self.tasks[identity]
        if description["is_handler"]:
            self.send("playbook_on_handler_task_start", self.task)
        else:
            self.send("playbook_on_task_start", self.task, is_conditional=False)

    def job_started(self, identity: str, host: str) -> None:
        self.send("runner_on_start", self.host(host), self.tasks[identity])

    def result_of(self, report: dict[str, Any], **more: Any) -> Any:
        task = self.task = self.tasks[report["task"]]
        value = dict(report["value"], _ansible_no_log=report["no_log"], **more)
        task.delegate_to = report["delegate"]
        if task.resolved_action in SPEAKING and not report["looped"] and "skipped" not in value \
                and not task.args.get("quiet"):
            value["_ansible_verbose_always"] = True
        result = make_result(self.host(report["host"]), task, unsafe(value))
        if value.get("diff") and report["status"] in ("ok", "changed") and (
                context.CLIARGS["diff"] or task.diff):
            self.send("on_file_diff", result)
        return result

    def job_retry(self, report: dict[str, Any], retries_left: int) -> None:
        attempts = report["value"].get("attempts", 1)
        self.send("runner_retry",
                  self.result_of(report, attempts=attempts, retries=attempts + retries_left))

    def job_item(self, report: dict[str, Any]) -> None:
        status = {"changed": "ok", "unreachable": "failed"}.get(report["status"], report["status"])
        self.send(f"runner_item_on_{status}",
                  self.result_of(report, _ansible_item_label=report["label"]))

    def job_result(self, report: dict[str, Any]) -> None:
        status = "ok" if report["status"] == "changed" else report["status"]
        more = {"ignore_errors": report["ignored"]} if status == "failed" else {}
        self.send(f"runner_on_{status}", self.result_of(report), **more)

    def job_included(self, name: str, hosts: list[str]) -> None:
        included = IncludedFile(name, {}, {}, self.task)
        included._hosts = [self.host(host) for host in hosts]
        self.send("playbook_on_include", included)

    def job_halted(self) -> None:
        self.send("playbook_on_no_hosts_remaining")

    def job_finished(self, tallies: dict[str, dict[str, int]], custom: Any) -> None:
        stats = AggregateStats()
        stats.custom = unsafe(custom or {})
        for host, tally in tallies.items():
            stats.processed[host] = 1
            for kind in filter(tally.get, tally):
                getattr(stats, kind)[host] = tally[kind]
        self.send("playbook_on_stats", stats)

        # A callback may leave work for Python's exit, and a worker is killed instead.
        getattr(threading, "_shutdown")()
        atexit._run_exitfuncs()
