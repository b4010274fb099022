"""An Ansible callback that prints the same events as `modball play --json`."""
import json

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "events"

    def emit(self, result, status):
        print(json.dumps({
            "event": "result",
            "host": result.host.name,
            "task": result.task.name or result.task.action,
            "status": status,
            "result": dict(result.result),
        }, default=str), flush=True)

    def v2_runner_on_ok(self, result):
        self.emit(result, "changed" if result.is_changed() else "ok")

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self.emit(result, "failed")

    def v2_runner_on_skipped(self, result):
        self.emit(result, "skipped")

    def v2_runner_on_unreachable(self, result):
        self.emit(result, "unreachable")

    def v2_playbook_on_stats(self, stats):
        for host in stats.processed:
            counts = stats.summarize(host)
            counts["failed"] = counts.pop("failures")
            print(json.dumps({"event": "recap", "host": host, **counts}), flush=True)
