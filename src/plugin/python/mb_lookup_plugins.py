"""Runs Ansible's lookup plugins. Load Ansible before importing this."""
from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import Any

import jinja2
from ansible.errors import AnsibleUndefinedVariable
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import VaultLib
from ansible.template import Templar
from ansible.utils.display import Display

from mb_channel import Channel
from mb_task_vars import Variables, plain, unsafe
from mb_values import Failure, describe, finalized, is_sequence, listed


class Vault(VaultLib):
    """Has the controller decrypt, so that no password comes here."""

    def __init__(self, channel: Channel) -> None:
        super().__init__([("controller", None)])
        self.channel = channel

    def decrypt(self, vaulttext: Any, filename: str | None = None, **unused: Any) -> bytes:
        return os.fsencode(self.channel.ask("decrypt", vaulttext, filename or "a vault"))


@contextlib.contextmanager
def process_state_kept() -> Iterator[None]:
    """Ansible gives each task a process of its own, so plugins take no care of these."""
    environment, umask = dict(os.environ), os.umask(0)
    os.umask(umask)
    folder = os.open(os.curdir, os.O_PATH)
    try:
        yield
    finally:
        os.fchdir(folder)
        os.close(folder)
        os.umask(umask)
        if os.environ != environment:
            os.environ.clear()
            os.environ.update(environment)


def run_lookup(plugin: Any, channel: Channel, source: Mapping[str, Any], terms: list[Any],
               options: dict[str, Any]) -> list[Any]:
    """`plugin` is a function that makes one, given a loader and a templar."""
    variables, loader = Variables(source), DataLoader()
    loader._vault = Vault(channel)
    loader.set_basedir(source.get("playbook_dir", os.curdir))
    Display().warning = lambda msg, *unused, **more: channel.ask("warn", str(msg))
    instance = plugin(loader=loader, templar=Templar(loader=loader, variables=variables))
    options = {name: unsafe(finalized(value)) for name, value in options.items()}
    try:
        with process_state_kept():
            results = instance.run(unsafe(finalized(terms)), variables=variables, **options)
            return plain(listed(results) if is_sequence(results) else [results])
    except AnsibleUndefinedVariable as error:
        raise jinja2.UndefinedError(describe(error)[1]) from None
    except SystemExit as error:
        raise Failure(f"it exited with {error.code!r}") from None
