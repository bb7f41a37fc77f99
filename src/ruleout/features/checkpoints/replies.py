"""The replies of `ruleout checkpoint`: JSON with `success`, and one table."""

from typing import Any

from ruleout.checkpoints.documents import moment
from ruleout.command.paint import Paint
from ruleout.command.render import as_data
from ruleout.features.checkpoints.checkpoint import Listed
from ruleout.text import clip

_ONLY_IF_SET = ("warning", "error")


def reply(result: Any) -> dict[str, Any]:
    """Any checkpoint operation's result, as its caller receives it."""
    fields = as_data(result)
    success = fields.pop("ok", True)
    kept = {key: value for key, value in fields.items() if value or key not in _ONLY_IF_SET}
    return {"success": success, **kept}


def failure(message: str) -> dict[str, Any]:
    return {"success": False, "error": message}


def list_(result: Listed, paint: Paint) -> str:
    if not result.checkpoints:
        return "No checkpoints."
    numbers = {one["checkpoint_id"]: str(one["sequence_number"]) for one in result.checkpoints}
    rows = [("#", "ID", "PARENT", "TIME", "CONFIDENCE", "STATUS", "TASK")]
    for one in result.checkpoints:
        parent, task = one["parent_checkpoint"], clip(one["state"]["task_description"], 60)
        rows.append(
            (
                str(one["sequence_number"]),
                one["checkpoint_id"],
                numbers.get(parent, parent or "-"),
                f"{moment(one['timestamp']):%Y-%m-%d %H:%M:%S}",
                f"{one['state']['confidence_score']:g}",
                "TAINTED" if one["tainted"] else "valid",
                f"{task} ({clip(one['taint_reason'], 60)})" if one["taint_reason"] else task,
            )
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    tones = {"STATUS": "bold", "TAINTED": "bad", "valid": ""}
    return "\n".join(
        paint("  ".join(map(str.ljust, row, widths)).rstrip(), tones[row[5]]) for row in rows
    )
