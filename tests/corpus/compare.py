"""Holds modball's finder to Ansible's own, over every installed module or a seeded sample.

For each file, both must choose the same module_utils. For each name, those in routing files too,
both must arrive at the same file and the same action plugin. Modules are only read: none is run or
imported, since some contact cloud services. Run this with the Python that Ansible runs under.
"""
import argparse
import ast
import collections
import datetime
import functools
import inspect
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import yaml

# Its modules import a 29 MB file, which takes Python's parser too long for a sample.
HEAVY = "fortimanager"


class NameList(list):
    """Stands for the zip that Ansible's finder writes."""

    compression = 0

    def writestr(self, name, data):
        self.append(getattr(name, "filename", name))


class Oracle:
    def __init__(self, collections_dir):
        os.environ.update(ANSIBLE_COLLECTIONS_PATH=collections_dir, ANSIBLE_LIBRARY=os.devnull,
                          ANSIBLE_DEPRECATION_WARNINGS="0")
        import ansible
        from ansible.executor import module_common
        from ansible.plugins import loader
        getattr(loader, "init_plugin_loader", lambda: None)()
        self.root = Path(ansible.__file__).parents[1]
        self.common, self.loader = module_common, loader
        self.scan_each_file_once()

    def scan_each_file_once(self):
        scanner, scans = self.common.ModuleDepFinder, {}

        def scan(name, source, *args, **kwargs):
            if name not in scans:
                self.common.ModuleDepFinder = scanner  # its constructor uses that name
                try:
                    found = scanner(name, ast.parse(source), *args, **kwargs)
                finally:
                    self.common.ModuleDepFinder = scan
                scans[name] = argparse.Namespace(submodules=found.submodules,
                                                 optional_imports=found.optional_imports)
            return scans[name]

        self.common.ModuleDepFinder = scan
        if hasattr(self.common, "_compile_module_ast"):
            self.common._compile_module_ast = lambda name, source: source
            self.common._get_module_metadata = lambda tree: self.common._DEFAULT_LEGACY_METADATA
        else:
            self.common.compile = lambda source, *args: source

    def files_for(self, path):
        """None unless it is a Python module."""
        source = path.read_bytes()
        if not self.common.NEW_STYLE_PYTHON_MODULE_RE.search(source):
            return None
        name, names = self.common._get_ansible_module_fqn(str(path)), NameList()
        extra = {}
        if "extension_manager" in inspect.signature(self.common.recursive_finder).parameters:
            extra = dict(date_time=datetime.datetime.now(),
                         extension_manager=self.common._builder.ExtensionManager())
        self.common.recursive_finder(path.stem, name, source, names, **extra)
        return {name for name in names if "/module_utils/" in name}

    def resolve(self, name):
        """The module's file, and whether it has an action plugin."""
        from ansible.errors import AnsibleError
        try:
            module = self.loader.module_loader.find_plugin_with_context(name)
        except AnsibleError:
            return None, False
        if not module.resolved:
            return None, False
        action = module.action_plugin or self.loader.action_loader.has_plugin(name)
        return Path(module.plugin_resolved_path).resolve(), bool(action)


def installed(root, collections_dir):
    """Each collection's name, modules folder and routing file."""
    yield ("ansible.builtin", root / "ansible/modules",
           root / "ansible/config/ansible_builtin_runtime.yml")
    for top in sorted(Path(collections_dir).glob("ansible_collections/*/*")):
        yield f"{top.parent.name}.{top.name}", top / "plugins/modules", top / "meta/runtime.yml"


def gather(root, collections_dir):
    paths, names = [], set()
    for collection, folder, routing in installed(root, collections_dir):
        found = [path for path in sorted(folder.rglob("*.py")) if not path.name.startswith("_")]
        paths += found
        document = routing.exists() and yaml.load(routing.read_bytes(), yaml.CSafeLoader) or {}
        routed = (document.get("plugin_routing") or {}).get("modules") or {}
        prefix = "" if collection == "ansible.builtin" else collection + "."
        names.update(prefix + name for name in [*routed, *(path.stem for path in found)])
    return paths, sorted(names)


def ask_modball(program, root, collections_dir, names):
    done = subprocess.run([program, root, collections_dir], input="\n".join(map(str, names)),
                          stdout=subprocess.PIPE, text=True, check=True)
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(answers) == len(names)
    return zip(names, answers)


def compare_file(oracle, path, answer):
    expected = oracle.files_for(path)
    if (expected is not None) != (answer.get("style") == "python"):
        return f"the style is {answer.get('style')}"
    if expected is None:
        return None
    if "error" in answer:
        return answer["error"]
    found = {name for name in answer["members"] if "/module_utils/" in name}
    if found != expected:
        return f"lacks {sorted(expected - found)} and adds {sorted(found - expected)}"
    return None


def compare_name(oracle, name, answer):
    path, has_action = oracle.resolve(name)
    ours = answer.get("path") and Path(answer["path"])
    # Ansible names the documentation of a PowerShell module, and modball the code.
    if (path and path.with_suffix("")) != (ours and ours.with_suffix("")):
        return f"is {ours or answer['error']}, and for Ansible {path}"
    if has_action and not answer["action"]:
        return "has an action plugin that modball missed"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the built pack_each")
    parser.add_argument("--collections", default="/usr/lib/python3/dist-packages")
    parser.add_argument("--sample", type=int, help="only this many files, and as many names")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    oracle = Oracle(options.collections)
    paths, names = gather(oracle.root, options.collections)
    if options.sample:
        pick = random.Random(options.seed).sample
        paths, names = (pick([item for item in items if HEAVY not in str(item)], options.sample)
                        for items in (paths, names))
    ask = functools.partial(ask_modball, options.program, oracle.root, options.collections)
    styles, differences = collections.Counter(), 0
    for compare, items in (compare_file, paths), (compare_name, names):
        for item, answer in ask(items):
            styles[answer.get("style")] += compare is compare_file
            if difference := compare(oracle, item, answer):
                differences += 1
                print(f"{item}: {difference}", flush=True)
    counts = ", ".join(f"{count} {style}" for style, count in styles.most_common() if count)
    print(f"{len(paths)} files ({counts}) and {len(names)} names: {differences} differences")
    return differences > 0


if __name__ == "__main__":
    sys.exit(main())
