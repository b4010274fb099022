"""Seeded playbooks of nested blocks, includes and handlers, in which some tasks fail on some hosts.

They run against recorded/hosts.ini, and need neither a connection nor Jinja.
"""
import itertools
import json
import random

SEEDS = range(1, 41)
SOME_HOSTS = ("on_a", "on_b", "on_c", "on_ab", "on_bc")
HANDLERS = ("first", "second")


class Generator:
    def __init__(self, seed):
        # Of Python's generator, only random() is promised to give the same numbers for ever.
        self.random = random.Random(seed).random
        self.numbers = itertools.count(1)
        self.files = {}

    def chance(self, probability):
        return self.random() < probability

    def pick(self, choices):
        return choices[int(self.random() * len(choices))]

    def task(self, danger):
        task = {"name": f"t{next(self.numbers)}", "debug": {"msg": "here"}}
        if self.chance(danger):
            task["failed_when"] = self.pick(SOME_HOSTS)
            if self.chance(0.15):
                task["ignore_errors"] = True
        elif self.chance(0.2):
            task.update(changed_when=self.pick(SOME_HOSTS), notify=self.pick(HANDLERS))
        elif self.chance(0.1):
            task["when"] = self.pick(SOME_HOSTS)
        return task

    def block(self, depth, danger):
        rescued = self.chance(0.7)
        block = {"block": self.tasks(depth + 1, 0.55 if rescued else danger)}
        if rescued:
            block["rescue"] = self.tasks(depth + 1, danger)
        if self.chance(0.55):
            block["always"] = self.tasks(depth + 1, danger / 2)
        if self.chance(0.1):
            block["when"] = self.pick(SOME_HOSTS)
        return block

    def include(self, depth, danger):
        name = f"part{next(self.numbers)}.yml"
        self.files[name] = self.tasks(depth + 1, danger)
        include = {"name": name, self.pick(("include_tasks", "import_tasks")): name}
        if self.chance(0.4):
            include["when"] = self.pick(SOME_HOSTS)
        return include

    def entry(self, depth, danger):
        if self.chance((0.85, 0.4, 0.25, 0.1, 0)[depth]):
            return self.include(depth, danger) if self.chance(0.2) else self.block(depth, danger)
        return self.task(danger)

    def tasks(self, depth, danger):
        return [self.entry(depth, danger) for _ in range(self.pick((1, 2, 2)))]

    def play(self):
        return {
            "hosts": "a,b,c",
            "gather_facts": False,
            "tasks": self.tasks(0, 0.15) + [self.task(0)],
            "handlers": [{"name": name, "debug": {"msg": "here"}} for name in HANDLERS],
        }


def write(seed, folder):
    """Writes the playbook and what it includes, and returns its path."""
    generator = Generator(seed)
    generator.files["site.yml"] = [generator.play(), generator.play()]
    for name, content in generator.files.items():
        (folder / name).write_text(json.dumps(content, indent=1))
    return folder / "site.yml"
