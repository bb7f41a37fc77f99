"""Finding ruleout's own modules with no search.

A command loads over a hundred of them. For each, Python would ask every other finder first, and
then list and check the folder, which is a twentieth of the command. Loading is left to Python.
"""

import os
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader


class OwnModules:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, _: object = None) -> ModuleSpec | None:
        if not (path and name.startswith("ruleout.")):
            return None
        stem = f"{path[0]}/{name.rpartition('.')[2]}"
        for file, folders in ((f"{stem}.py", None), (f"{stem}/__init__.py", [stem])):
            if os.access(file, os.R_OK):
                spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
                spec.has_location, spec.submodule_search_locations = True, folders
                return spec
        return None  # it is not installed as source files
