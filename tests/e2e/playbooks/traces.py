"""What the recorder and the tests share: the playbooks, and the form of a trace.

A trace is the exit status, then each host's results in order, then its recap. A task whose name
starts with "show" also gives its message, so that values are compared and not only statuses.
"""
import json
import pathlib
import shlex

HERE = pathlib.Path(__file__).resolve().parent
RECORDED = HERE / "recorded"
GENERATED = HERE / "generated"
COUNTS = ("ok", "changed", "unreachable", "failed", "skipped", "rescued", "ignored")


def playbooks():
    return sorted(RECORDED.glob("*.yml"))


def arguments(playbook):
    """The flags that a playbook asks for, in a line that starts with "# flags:"."""
    for line in playbook.read_text().splitlines():
        if line.startswith("# flags:"):
            return shlex.split(line.partition(":")[2])
    return []


def describe(event):
    line = "{host} {status} {task}".format(**event)
    if event["task"].startswith("show") and event["status"] in ("ok", "changed"):
        result = event["result"]
        if "results" in result:
            shown = [item.get("msg") for item in result["results"]]
        else:
            shown = result.get("msg")
        line += " => " + json.dumps(shown, sort_keys=True)
    return line


def trace(status, events, recap=True):
    lines = []
    for event in events:
        if event["event"] == "result":
            lines.append((event["host"], describe(event)))
        elif event["event"] == "recap" and recap:
            counts = " ".join(f"{name}={event[name]}" for name in COUNTS if event[name])
            lines.append((event["host"], f"{event['host']} recap {counts}"))
    lines.sort(key=lambda line: line[0])
    return "".join([f"exit {status}\n"] + [text + "\n" for _, text in lines])
