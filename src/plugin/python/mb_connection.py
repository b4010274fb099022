"""What an action plugin does to a host, turned into requests: see action/plugin_requests.c."""
from __future__ import annotations

import base64
import os
import shlex
import sys
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.module_utils.common.text.converters import to_bytes, to_text
from ansible.plugins import loader as loaders
from ansible.plugins.action import ActionBase
from ansible.plugins.connection import ConnectionBase

from mb_channel import Channel
from mb_task_vars import plain, unsafe
from mb_values import Failure

# In a plugin's result these change the inventory or the run, so they must not be a host's.
EFFECTS = ("add_host", "add_group", "parent_groups", "ansible_stats")

SHELL = loaders.shell_loader.get("sh")
SHELL.set_options()


class Options:
    """A plugin's options, as modball has resolved them."""

    _options: dict[str, Any]

    def get_option(self, option: str, hostvars: Any = None) -> Any:
        return self._options[option]

    def has_option(self, option: str) -> bool:
        return option in self._options

    def set_option(self, option: str, value: Any) -> None:
        if option not in self._options:
            raise AnsibleError(f"there is no option '{option}'")
        self._options[option] = value


class Become(Options):
    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self.name = self._load_name = options["become_method"]


class Connection(Options, ConnectionBase):
    """The task's links. Files and modules go as the become user."""

    transport = ""

    def __init__(self, channel: Channel, play_context: Any, target: dict[str, Any]) -> None:
        self._channel = channel
        self._play_context = play_context
        self._options = target["options"]
        self._shell = SHELL
        self._connected = True
        self._socket_path = None
        self.tempdirs: list[str] = []
        self.transport = self._load_name = target["transport"]
        self.ansible_name = f"ansible.builtin.{self.transport}"
        self.host, self.port = self._options["host"], self._options["port"]
        self.user = self._options["remote_user"]
        self.become = target["become"] and Become(target["become"])

    def request(self, job: str, **members: Any) -> Any:
        members["connect_timeout"] = int(self._options["timeout"] or 0)
        try:
            return self._channel.ask(job, plain(members))
        except Failure as failure:
            kind = AnsibleConnectionFailure if failure.code == "unreachable" else AnsibleError
            raise kind(str(failure)) from None

    def _connect(self) -> Connection:
        return self

    def exec_command(self, cmd: str, in_data: bytes | None = None,
                     sudoable: bool = True) -> tuple[int, bytes, bytes]:
        """As in Ansible, become is up to the action, whatever `sudoable` says."""
        return self.execute(cmd, in_data, becomes=False)

    def execute(self, cmd: str, in_data: bytes | None, becomes: bool) -> tuple[int, bytes, bytes]:
        """A temp directory is closed to all but the become user, so work in one is always its."""
        becomes = becomes or any(tempdir in to_text(cmd) for tempdir in self.tempdirs)
        reply = self.request("shell", command=cmd, input=in_data, as_login=not becomes)
        return reply["rc"], base64.b64decode(reply["stdout"]), base64.b64decode(reply["stderr"])

    def put_file(self, in_path: str, out_path: str) -> None:
        self.request("put", local_path=os.path.abspath(in_path), remote_path=out_path)

    def fetch_file(self, in_path: str, out_path: str) -> None:
        self.request("fetch", local_path=os.path.abspath(out_path), remote_path=in_path)

    def reset(self) -> None:
        self.request("reset")

    def close(self) -> None:
        pass


def as_host_result(result: dict[str, Any]) -> Any:
    return unsafe({key: value for key, value in result.items() if key not in EFFECTS})


class LinkedAction:
    """These take the place of ActionBase's own methods, for every plugin in this worker."""

    link: Connection
    originals: dict[str, Any] = {}

    def _execute_module(self: Any, module_name: str | None = None, module_args: Any = None,
                        tmp: Any = None, task_vars: Any = None, persist_files: bool = False,
                        delete_remote_tmp: Any = None, wrap_async: bool = False,
                        ignore_unknown_opts: bool = False) -> Any:
        # A plugin such as synchronize swaps in a local connection.
        is_swapped = not isinstance(self._connection, Connection)
        if is_swapped and self._connection.transport != "local":
            raise AnsibleError(f"the plugin made a connection of the type "
                               f"'{self._connection.transport}', which modball cannot use")
        args = dict(self._task.args if module_args is None else module_args)
        if ignore_unknown_opts:
            args["_ansible_ignore_unknown_opts"] = True
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)
        return as_host_result(LinkedAction.link.request(
            "module", name=module_name or self._task.action, args=args,
            environment={name: str(value) for name, value in environment.items()},
            check_mode=bool(self._task.check_mode), diff=bool(self._task.diff),
            no_log=bool(self._task.no_log), is_async=bool(wrap_async),
            local_python=sys.executable if is_swapped else None))

    def _low_level_execute_command(self: Any, cmd: str, sudoable: bool = True, in_data: Any = None,
                                   executable: str | None = None,
                                   encoding_errors: str = "surrogate_then_replace",
                                   chdir: str | None = None) -> Any:
        if chdir:
            cmd = f"cd {chdir} && {cmd}"
        if executable:
            cmd = f"{executable} -c {shlex.quote(cmd)}"
        execute = (self._connection.execute if isinstance(self._connection, Connection)
                   else self._connection.exec_command)
        rc, *streams = execute(cmd, in_data and to_bytes(in_data), sudoable)
        out, err = (to_text(data, errors=encoding_errors) for data in streams)
        return unsafe({"rc": rc, "stdout": out, "stdout_lines": out.splitlines(),
                       "stderr": err, "stderr_lines": err.splitlines()})

    def _parse_returned_data(self: Any, *args: Any, **kwargs: Any) -> Any:
        return as_host_result(LinkedAction.originals["_parse_returned_data"](self, *args, **kwargs))

    def _make_tmp_path(self: Any, remote_user: str | None = None) -> str:
        if not isinstance(self._connection, Connection):
            return LinkedAction.originals["_make_tmp_path"](self, remote_user)
        self._connection.tempdirs.append(self._connection.request("mktemp"))
        SHELL.tmpdir = unsafe(self._connection.tempdirs[-1] + "/")
        return SHELL.tmpdir

    def _remove_tmp_path(self: Any, tmp_path: str | None, force: bool = False) -> None:
        """The directory goes when the task ends."""
        self._connection._shell.tmpdir = None

    def _fixup_perms2(self: Any, remote_paths: list[str], remote_user: str | None = None,
                      execute: bool = True) -> list[str]:
        """The files are the become user's already."""
        if execute and (result := self._remote_chmod(remote_paths, "u+x"))["rc"]:
            raise AnsibleError(f"cannot make the plugin's files executable: {result['stderr']}")
        return remote_paths


def link_actions(link: Connection) -> None:
    LinkedAction.link = link
    for name, method in vars(LinkedAction).items():
        if callable(method) and hasattr(ActionBase, name) and not name.startswith("__"):
            LinkedAction.originals[name] = getattr(ActionBase, name)
            setattr(ActionBase, name, method)
