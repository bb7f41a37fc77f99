"""Any operation's result, or failure, as text or as JSON."""

import json
from typing import Any

from ruleout.command.catalog import Op
from ruleout.command.paint import PLAIN, Paint
from ruleout.errors import Refused, RuleoutError


def _is_receipt(result: Any) -> bool:
    # By name, so that a read need not import the write path.
    return type(result).__name__ == "Receipt"


def as_text(op: Op, result: Any, paint: Paint = PLAIN) -> str:
    """Every write's receipt reads alike. Any other result has a `render` beside its command."""
    if _is_receipt(result):
        from ruleout.command.receipts import receipt

        return paint.finish(receipt(result, paint))
    return paint.finish(op.module().render(result, paint))


def as_data(value: Any) -> Any:
    """Named tuples as objects, all the way down."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: as_data(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [as_data(entry) for entry in value]
    return value


def as_json(result: Any) -> str:
    data = {"ok": True, **as_data(result)}
    if not data["ok"]:
        data.setdefault("error", {"code": "failed", "message": "the other keys say what failed."})
    if _is_receipt(result):
        data = {key: value for key, value in data.items() if value is not None}
    return json.dumps(data)


def error_text(error: RuleoutError, paint: Paint = PLAIN) -> str:
    if isinstance(error, Refused):
        head = "refused" if error.code == Refused.code else f"refused [{error.code}]"
    else:
        head = "error"
    remedy = f"\nnext: {error.remedy}" if error.remedy else ""
    return paint.finish(f"{paint(head, 'bad')}: {error.message}{remedy}")


def error_json(error: RuleoutError) -> str:
    details = {"code": error.code, "message": error.message}
    if error.remedy:
        details["next"] = error.remedy
    return json.dumps({"ok": False, "error": details})
