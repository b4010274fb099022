"""Python modules that need no Ansible, for the tests of the Python runner."""
import json

from .link import built, make_zip

PROBE = "ansible/modules/probe.py"


def tiny(source, basic="", core="core", **zip_settings):
    """A Python module's payload, with a core of our own that costs nothing to import."""
    manifest = {"format": 1, "name": "probe", "style": "python", "fqn": "ansible.modules.probe",
                "file": PROBE, "python_min": "2.7", "core": core}
    packages = ("ansible", "ansible/modules", "ansible/module_utils")
    return make_zip({
        "__main__.py": built("main.py"), **{f"{name}/__init__.py": "" for name in packages},
        "ansible/module_utils/basic.py": f"import os\nIMPORTER = os.getpid()\n{basic}",
        PROBE: "import json, os, sys\nfrom ansible.module_utils import basic\n"
               f"{source}\nsys.exit()",
        "manifest.json": json.dumps(manifest), "args": '{"ANSIBLE_MODULE_ARGS": {}}',
    }, **zip_settings)


def evaluate(link, expression, before="", **members):
    """The expression's value in a task, and whether the task was a fork of the warm runner."""
    payload = tiny(f"{before}\nprint(json.dumps([{expression}, basic.IMPORTER]))",
                   **{key: members.pop(key) for key in ("basic", "core") if key in members})
    value, importer = link.run_payload(payload, **members).result
    return value, importer == link.process.pid
