"""Records traces from Ansible: record.py ANSIBLE-PLAYBOOK [NAME-OR-SEED...]

`make record-traces` runs it for everything. The committed traces are from ansible-core 2.20.
"""
import json
import os
import pathlib
import subprocess
import sys
import tempfile

import generate
import traces


def record(program, playbook, scratch):
    environment = dict(
        os.environ,
        ANSIBLE_CALLBACK_PLUGINS=str(traces.HERE / "callback"),
        ANSIBLE_STDOUT_CALLBACK="events",
        HOME=str(scratch),
        ANSIBLE_HOME=str(scratch),
        ANSIBLE_REMOTE_TMP=str(scratch),
        PYTHONDONTWRITEBYTECODE="1",
    )
    command = [program, "-i", "hosts.ini", str(playbook), *traces.arguments(playbook)]
    done = subprocess.run(command, cwd=traces.RECORDED, env=environment, text=True,
                          stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode not in (0, 2, 4) or '"recap"' not in done.stdout:
        print(done.stderr, file=sys.stderr)
    events = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    return traces.trace(done.returncode, events)


def main(program, *names):
    everything = [path.stem for path in traces.playbooks()] + [str(n) for n in generate.SEEDS]
    for name in names or everything:
        print("recording", name, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            scratch = pathlib.Path(folder)
            if name.isdigit():
                playbook = generate.write(int(name), scratch)
                output = traces.GENERATED / f"{name}.expected"
            else:
                playbook = traces.RECORDED / f"{name}.yml"
                output = playbook.with_suffix(".expected")
            output.write_text(record(program, playbook, scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
