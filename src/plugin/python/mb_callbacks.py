"""The worker that runs callback plugins: see strategy/callbacks.c."""
from __future__ import annotations

import atexit
import os
import re
import sys
import threading
from typing import Any

from ansible import constants, context, release
from ansible.executor.stats import AggregateStats
from ansible.executor.task_queue_manager import TaskQueueManager
from ansible.inventory.host import Host
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.playbook import Playbook
from ansible.playbook.handler import Handler
from ansible.playbook.included_file import IncludedFile
from ansible.playbook.role_include import IncludeRole
from ansible.utils import color

import mb_worker
from mb_model import DescribedPlay, make_task
from mb_results import hints_for, make_result, sum_up
from mb_task_vars import Variables, unsafe
from mb_variables import LazyMapping, Place

# All that could steer a terminal, with the bytes that are not UTF-8.
CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\udc80-\udcff]|\r(?!\n)")

# Before 2.15, callbacks heard of a notification at once; since then, when handlers are flushed.
NOTIFIES_AT_ONCE = release.__version__.startswith("2.14.")

DEFAULT = "ansible.builtin.default"

# The task with which Ansible looks at an async job.
ASYNC_STATUS = {"name": "", "path": "", "keywords": {}, "action": "async_status", "args": {},
                "resolved_action": "ansible.builtin.async_status", "loop_with": None,
                "search_path": [], "role": None, "is_handler": False}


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


def item_text(variables: dict[str, Any]) -> str:
    return str(variables.get(variables.get("ansible_loop_var", "item")))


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
        self.item_hints: dict[str, list[dict[str, Any]]] = {}  # by host, of its loop so far
        self.labels: dict[str, Any] = {}  # of an include's items, by their text
        self.notified: dict[str, set[str]] = {}  # by host, the handlers that are due
        self.untold: dict[str, list[Any]] = {}  # and those that no callback has heard of
        color.ANSIBLE_COLOR = has_colour and (constants.ANSIBLE_FORCE_COLOR or "TERM" in os.environ)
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

    def job_warn_first(self, warnings: list[str], event: list[Any]) -> None:
        for warning in warnings:
            self.display.warning(warning)
        getattr(self, f"job_{event[0]}")(*event[1:])

    def job_error(self, message: str) -> None:
        self.display.error(message, wrap_text=False)

    def job_prompt(self, entry: dict[str, Any]) -> None:
        name = entry["name"]
        self.send("playbook_on_vars_prompt", name, boolean(entry.get("private", True), False),
                  entry.get("prompt", name), entry.get("encrypt"),
                  boolean(entry.get("confirm"), False), entry.get("salt_size"), entry.get("salt"),
                  entry.get("default"), entry.get("unsafe"))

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
        for known in self.tasks, self.notified, self.untold:
            known.clear()
        self.send("playbook_on_play_start", self.play)
        if not has_hosts:
            self.send("playbook_on_no_hosts_matched")

    def job_task(self, identity: str, description: dict[str, Any], is_new: bool) -> None:
        if is_new or identity not in self.tasks:
            self.tasks[identity] = make_task(description, self.play)
            self.labels.clear()
        if description["is_handler"]:
            self.tell_of_notified(*self.untold)
            self.send("playbook_on_handler_task_start", self.tasks[identity])
        else:
            self.send("playbook_on_task_start", self.tasks[identity], is_conditional=False)

    def job_started(self, identity: str, host: str) -> None:
        task = self.tasks[identity]
        self.notified.get(host, set()).discard(identity)
        if not task.resolved_action.endswith("builtin.meta"):
            self.send("runner_on_start", self.host(host), task)
        elif task.args.get("_raw_params") == "flush_handlers":
            self.tell_of_notified(host)

    def job_notified(self, notifier: str, host: str, identity: str,
                     description: dict[str, Any]) -> None:
        if identity in self.notified.setdefault(host, set()):
            return
        self.notified[host].add(identity)
        self.untold.setdefault(host, []).append(make_task(description, self.play))
        if NOTIFIES_AT_ONCE or isinstance(self.tasks[notifier], Handler):
            self.tell_of_notified(host)

    def tell_of_notified(self, *hosts: str) -> None:
        for host in hosts:
            for handler in self.untold.pop(host, []):
                self.send("playbook_on_notify", handler, self.host(host))

    def result_of(self, report: dict[str, Any], value: dict[str, Any], task: Any = None) -> Any:
        task = task or self.tasks[report["task"]]
        task.delegate_to = report["delegate"]
        return make_result(self.host(report["host"]), task, unsafe(value))

    def hints_for(self, report: dict[str, Any]) -> dict[str, Any]:
        return hints_for(self.tasks[report["task"]], report)

    def job_polled(self, report: dict[str, Any], has_ended: bool) -> None:
        value = dict(report["value"], **self.hints_for(report))
        if has_ended:
            status = "failed" if report["status"] == "failed" else "ok"
            self.send(f"runner_on_async_{status}", self.result_of(report, value))
        else:
            self.send("runner_on_async_poll",
                      self.result_of(report, value, make_task(ASYNC_STATUS, self.play)))

    def job_retry(self, report: dict[str, Any], retries_left: int) -> None:
        attempts = report["value"].get("attempts", 1)
        value = dict(report["value"], attempts=attempts, retries=attempts + retries_left)
        self.send("runner_retry", self.result_of(report, {**value, **self.hints_for(report)}))

    def job_item(self, report: dict[str, Any]) -> None:
        status = {"changed": "ok", "unreachable": "failed"}.get(report["status"], report["status"])
        hints = dict(self.hints_for(report), _ansible_item_label=report["label"])
        value, task = {**report["value"], **hints}, self.tasks[report["task"]]
        self.item_hints.setdefault(report["host"], []).append(hints)
        if "include_args" in hints:
            self.labels[item_text(value)] = report["label"]
        if status == "ok" and (context.CLIARGS["diff"] or task.diff):
            self.send("on_file_diff", self.result_of(report, value))
        self.send(f"runner_item_on_{status}", self.result_of(report, value))

    def job_result(self, report: dict[str, Any]) -> None:
        status = "ok" if report["status"] == "changed" else report["status"]
        task, item_hints = self.tasks[report["task"]], self.item_hints.pop(report["host"], [])
        value = (sum_up(report, item_hints) if report["looped"]
                 else {**report["value"], **self.hints_for(report)})
        if status == "ok" and "diff" in value and (context.CLIARGS["diff"] or task.diff):
            self.send("on_file_diff", self.result_of(report, value))
        ignored = report["ignored"] or (None if task.ignore_errors is None else False)
        more = {"ignore_errors": ignored} if status == "failed" else {}
        self.send(f"runner_on_{status}", self.result_of(report, value), **more)

    def job_included(self, identity: str, name: str, loop_vars: Any, hosts: list[str]) -> None:
        task, variables = self.tasks[identity], unsafe(loop_vars or {})
        if variables and item_text(variables) in self.labels:
            variables["_ansible_item_label"] = unsafe(self.labels[item_text(variables)])
        is_role = isinstance(task, IncludeRole)
        included = IncludedFile(name if is_role else os.path.abspath(name), {}, variables, task,
                                is_role)
        included._hosts = [self.host(host) for host in hosts]
        self.send("playbook_on_include", included)

    def job_halted(self) -> None:
        self.send("playbook_on_no_hosts_remaining")

    def job_stats(self, tallies: dict[str, dict[str, int]], custom: Any) -> None:
        stats = AggregateStats()
        stats.custom = unsafe(custom or {})
        for host, tally in tallies.items():
            for kind in filter(tally.get, tally):
                stats.processed[host] = 1
                getattr(stats, kind)[host] = tally[kind]
        self.send("playbook_on_stats", stats)

    def job_finished(self) -> None:
        """A callback may leave work for Python's exit, and a worker is killed instead."""
        getattr(threading, "_shutdown")()
        atexit._run_exitfuncs()
