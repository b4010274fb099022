"""Small projects in a test's folder, run by modball or by Ansible itself."""
import shutil
import subprocess
import textwrap
from pathlib import Path

from . import tools

PROJECTS = Path(__file__).parents[1] / "projects"
LOCAL = ["-c", "local", "-e", f"ansible_python_interpreter={tools.SYSTEM_PYTHON}"]


def copy_project(name, modball):
    tools.ansible_root()
    shutil.copytree(PROJECTS / name, modball.cwd, dirs_exist_ok=True,
                    ignore=shutil.ignore_patterns("__pycache__"))


def write_files(modball, files):
    tools.ansible_root()
    for name, text in files.items():
        path = modball.cwd / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))


def run_ansible(modball, program, *args, env=None):
    """Runs one of Ansible's own commands where modball would run."""
    # Ansible would take ~ for the account's real home.
    env = {"ANSIBLE_REMOTE_TMP": f"{modball.home}/tmp",
           "ANSIBLE_ASYNC_DIR": f"{modball.home}/async", **(env or {})}
    done = subprocess.run([tools.ansible_program(program), *map(str, args)],
                          cwd=modball.cwd, env={**modball.env, **env}, text=True,
                          stdin=subprocess.DEVNULL, capture_output=True)
    return tools.Outcome(done.returncode, done.stdout, done.stderr)


def ansible_playbook(modball, *args, env=None):
    return run_ansible(modball, "ansible-playbook", *args, env=env)


def ansible(modball, program, *args, env=None):
    """Like run_ansible, for a command that must succeed."""
    done = run_ansible(modball, program, *args, env=env)
    assert done.status == 0, done
    return done


def recap(outcome):
    """The words of each line of the recap."""
    return [line.split() for line in outcome.stdout.partition("PLAY RECAP")[2].splitlines()
            if " ok=" in line]


def processes_with(variable, value):
    """Those whose environment has this."""
    def has(path):
        try:
            return f"{variable}={value}".encode() in path.read_bytes().split(b"\0")
        except OSError:
            return False
    return [int(path.parent.name) for path in Path("/proc").glob("[0-9]*/environ") if has(path)]
