"""What the programs of all workers build on. See worker.h."""
from __future__ import annotations

import os
import re
import sys
from typing import Any, Callable

from ansible import constants
from ansible.parsing import vault
from ansible.parsing.dataloader import DataLoader
from ansible.utils.display import Display

from mb_ansible import Ansible
from mb_channel import Channel
from mb_task_vars import plain

LABEL = re.compile(r"^\[(DEPRECATION )?WARNING\]: ")


class WorkerChannel(Channel):
    def send(self, line: str) -> None:
        """What was printed goes first."""
        for stream in sys.stdout, sys.stderr:
            if not stream.closed:
                stream.flush()
        super().send(line)


class Program:
    """The controller calls job_NAME. An exception fails that call, with its text."""

    def __init__(self, ansible: Ansible, greeting: dict[str, Any], descriptor: int,
                 temp_dir: str) -> None:
        self.ansible = ansible
        self.channel = WorkerChannel(descriptor, "", greeting["key_mark"], self.serve)
        constants.DEFAULT_LOCAL_TMP = temp_dir
        self.loader = DataLoader()
        secrets = [(name, vault.VaultSecret(os.fsencode(password)))
                   for name, password in greeting["vault_secrets"]]
        self.loader.set_vault_secrets(secrets)
        if hasattr(vault, "VaultSecretsContext"):  # from 2.19 on, for !vault values
            vault.VaultSecretsContext.initialize(vault.VaultSecretsContext(secrets))
        self.display = Display()
        self.display.verbosity = greeting["verbosity"]
        self.take_over_display()

    def take_over_display(self) -> None:
        """Warnings become modball's, and the rest is printed at once, without colour."""
        out = sys.stdout

        def warn(msg: str, *unused: Any, **more: Any) -> None:
            text = LABEL.sub(lambda label: "deprecated: " if label[1] else "", str(msg).strip())
            self.channel.ask("warn", text)

        def display(msg: str, color: Any = None, stderr: bool = False, screen_only: bool = False,
                    log_only: bool = False, newline: bool = True, **more: Any) -> None:
            if stderr and not self.display.verbosity:
                warn(msg)
            elif not log_only:
                print(msg.rstrip("\r"), end="\n" if newline and not msg.endswith("\n") else "",
                      file=sys.stderr if stderr else out, flush=True)

        self.display.warning, self.display.display = warn, display

    def serve(self, job: str, arguments: list[Any], write: Callable[[Any], str]) -> str:
        return write(plain(getattr(self, f"job_{job}")(*arguments)))

    def job_set_up(self, marker_key: str, folders: list[str]) -> None:
        self.channel.marker_key = marker_key
        self.ansible.folders += folders
        self.ansible.loaders()
