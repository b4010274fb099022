"""The commands and flags, as the source declares them."""
import collections
import re

from .tools import SOURCE

Flag = collections.namedtuple("Flag", "letter name value commands help")

COMMANDS = re.findall(r"&cli_(\w+)_command", (SOURCE / "src/cli/main.c").read_text())


def read_flags():
    table = (SOURCE / "src/cli/options.def").read_text()
    for group, members in reversed(re.findall(r"#define (\w+) \((.*)\)", table)):
        table = re.sub(rf"\b{group}\b", members, table)
    rows = re.findall(r"""^CLI_OPTION\(\w+, (?:0|'(.)'), "(.+?)", """
                      r"""(?:NULL|"(\w+)"), (.+?), "(.*)"\)$""", table, re.M)
    assert len(rows) == table.count("\nCLI_OPTION(")
    return [Flag(letter, name, value,
                 [command for command in COMMANDS
                  if takers == "~0U" or f"CLI_{command.upper()}" in takers], text)
            for letter, name, value, takers, text in rows]


FLAGS = read_flags()


def flags_of(command):
    return [flag for flag in FLAGS if command in flag.commands]
