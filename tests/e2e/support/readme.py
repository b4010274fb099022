"""The README's console examples, in which "..." stands for any text.

As a program, this runs those of the README that it is given. They need docs/ and hosts.ini in the
working directory.
"""
import re
import subprocess
import sys
from pathlib import Path


def examples_in(readme):
    """The one that runs the tests is left out."""
    examples = re.findall(r"```console\n(?!.{,30}quickstart check)(.*?)```", readme.read_text(),
                          re.S)
    assert examples
    return examples


def run_example(example, **settings):
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", example, re.M)
    assert steps
    for command, shown in steps:
        # CI runs the quickstart itself; here the build is already made.
        command = command.replace("build-aux/quickstart run", "modball run localhost -m ping")
        done = subprocess.run(command, shell=True, capture_output=True, text=True,
                              stdin=subprocess.DEVNULL, **settings)
        pattern = ".*".join(map(re.escape, shown.strip().split("...")))
        assert done.returncode == 0, (command, done.stdout, done.stderr)
        assert re.fullmatch(pattern, done.stdout.strip(), re.S), (command, done.stdout)


if __name__ == "__main__":
    for text in examples_in(Path(sys.argv[1])):
        run_example(text)
