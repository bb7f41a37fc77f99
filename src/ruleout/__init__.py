"""Find the root cause of a hard bug by ruling out the other explanations.

The names in `__all__`, and `ruleout.checkpoint`, are the public API. Each operation takes a
`Project` and then the arguments of the command that has its name.
"""

from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from ruleout.errors import (
        BadInput,
        Conflict,
        Damage,
        NotFound,
        Refused,
        RuleoutError,
        Unavailable,
    )
    from ruleout.ops.auditing import audit
    from ruleout.ops.concluding import accept, close, review
    from ruleout.ops.excepting import skip_model, waive
    from ruleout.ops.finding import list_cases, search
    from ruleout.ops.importing import import_
    from ruleout.ops.modelling import model
    from ruleout.ops.observing import observe
    from ruleout.ops.opening import kind, note, open_case, scope
    from ruleout.ops.project import Project
    from ruleout.ops.publishing import materialize, report
    from ruleout.ops.reading import next_steps, status
    from ruleout.ops.redacting import redact
    from ruleout.ops.revising import change, taint
    from ruleout.ops.running import run
    from ruleout.ops.sealing import export, seal
    from ruleout.ops.showing import log, show
    from ruleout.ops.solving import solve
    from ruleout.ops.stating import assume, hypothesis, mark
    from ruleout.ops.verifying import verify

__all__ = [
    "BadInput", "Conflict", "Damage", "NotFound", "Project", "Refused", "RuleoutError",
    "Unavailable", "accept", "assume", "audit", "change", "close", "export", "hypothesis",
    "import_", "kind", "list_cases", "log", "mark", "materialize", "model", "next_steps", "note",
    "observe", "open_case", "redact", "report", "review", "run", "scope", "seal", "search", "show",
    "skip_model", "solve", "status", "taint", "verify", "waive",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """Load each name on first use, so that the command starts quickly."""
    from importlib import import_module

    if name == "checkpoint":
        return import_module("ruleout.checkpoint")
    if name not in __all__:
        raise AttributeError(f"module 'ruleout' has no attribute {name!r}")
    if name[0].isupper():
        module = "ruleout.ops.project" if name == "Project" else "ruleout.errors"
        return getattr(import_module(module), name)
    from ruleout.ops.catalog import OPS

    return next(op for op in OPS.values() if op.target.endswith(f":{name}")).function()
