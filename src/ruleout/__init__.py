"""Prove the root cause of a hard bug, in a way that a reviewer can repeat.

The names in `__all__`, and `ruleout.checkpoint`, are the public API. Each operation takes a
`Project` and then the arguments of the command that has its name. They come from the catalog of
commands; `make docs` writes them into `__init__.pyi` for editors and type checkers.
"""

__version__ = "0.1.0"

_ERRORS = ("BadInput", "Conflict", "Damage", "NotFound", "Refused", "RuleoutError", "Unavailable")


def __getattr__(name: str) -> object:
    """Load each name on first use, so that the command starts quickly."""
    from importlib import import_module

    if name == "checkpoint":
        return import_module("ruleout.checkpoint")
    if name in (*_ERRORS, "Project"):
        module = "ruleout.project" if name == "Project" else "ruleout.errors"
        return getattr(import_module(module), name)
    exports = {op.export: op for op in import_module("ruleout.command.catalog").OPS.values()}
    if name == "__all__":
        return sorted([*_ERRORS, "Project", *exports])
    if name not in exports:
        raise AttributeError(f"module 'ruleout' has no attribute {name!r}")
    return exports[name].function()
