"""The user's installation of Ansible, which is slow to import and so waits until it is needed."""
from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import os
import sys
from typing import Any


class Ansible:
    def __init__(self, greeting: dict[str, Any]) -> None:
        self.root: str = greeting["ansible_root"]
        self.collection_paths: list[str] = greeting["collections"]
        self.temp_dir: str = greeting["temp_dir"]
        self.folders: list[str] = []  # of playbooks and roles, which may hold plugins
        self.folders_offered = 0
        self.has_temp_dir = self.imported = self.finds_collections = False

    def make_temp_dir(self) -> None:
        """What a plugin decrypts or downloads goes here, and the helper's keeper removes it."""
        import tempfile
        if not self.has_temp_dir:
            os.mkdir(self.temp_dir, 0o700)
        tempfile.tempdir, self.has_temp_dir = self.temp_dir, True

    def load(self) -> None:
        """Imports the package and its settings, or raises ImportError."""
        if self.imported:
            return
        spec = importlib.machinery.PathFinder.find_spec("ansible", [self.root] if self.root else [])
        if spec and spec.loader:
            sys.path.append(self.root)
            sys.modules["ansible"] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules["ansible"])
        self.make_temp_dir()
        environment = dict(os.environ)
        os.environ["ANSIBLE_LOCAL_TEMP"] = self.temp_dir
        try:
            importlib.import_module("ansible.constants")
        except Exception as error:  # such as a SyntaxError, under a Python that is too old for it
            raise ImportError(f"{sys.executable}: {error}") from None
        finally:
            del os.environ["ANSIBLE_LOCAL_TEMP"]
            os.environ.update(environment)
        self.imported = True

    def import_loaders(self) -> Any:
        self.load()
        return importlib.import_module("ansible.plugins.loader")

    def loaders(self) -> Any:
        """ansible.plugins.loader, set to look in collections and in `folders`."""
        loaders = self.import_loaders()
        if not self.finds_collections and hasattr(loaders, "init_plugin_loader"):
            loaders.init_plugin_loader(self.collection_paths)
        elif not self.finds_collections:
            finders = importlib.import_module("ansible.utils.collection_loader._collection_finder")
            paths = self.collection_paths + sys.modules["ansible.constants"].COLLECTIONS_PATHS
            finders._AnsibleCollectionFinder(paths)._install()
        self.finds_collections = True
        fresh, self.folders_offered = self.folders[self.folders_offered:], len(self.folders)
        for folder in filter(os.path.isdir, fresh):
            loaders.add_all_plugin_dirs(folder)
        if any(os.path.isdir(os.path.join(folder, "collections")) for folder in fresh):
            collections = importlib.import_module("ansible.utils.collection_loader")
            collections.AnsibleCollectionConfig.playbook_paths = self.folders
        return loaders
