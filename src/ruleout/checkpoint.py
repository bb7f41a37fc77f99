"""Checkpoints from Python. Each function is the `ruleout checkpoint` command of its name.

from ruleout import checkpoint

with checkpoint.Project() as project:
    checkpoint.create(project, task="Migrate the orders", confidence=0.9)
"""

from ruleout.checkpoints.importing import import_folder
from ruleout.features.checkpoints.checkpoint import (
    confidence,
    confidence_chain,
    create,
    diverged,
    find_valid,
    gate,
    get,
    list_,
    taint,
)
from ruleout.project import Project

__all__ = [
    "Project",
    "confidence",
    "confidence_chain",
    "create",
    "diverged",
    "find_valid",
    "gate",
    "get",
    "import_folder",
    "list_",
    "taint",
]
