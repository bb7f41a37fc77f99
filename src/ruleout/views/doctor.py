"""The installed tools, one a line."""

from ruleout.ops.doctor import Doctor
from ruleout.views.paint import Paint

_TONES = {"ok": "good", "missing": "warn", "broken": "bad"}


def doctor(result: Doctor, paint: Paint) -> str:
    lines = [result.installed] if result.installed else []
    lines.append(paint(f"ruleout {result.version}", "bold"))
    for tool in result.tools:
        state = paint(f"{tool.state:<8}", _TONES[tool.state])
        about = "  ".join(filter(None, (tool.version, tool.detail)))
        lines.append(f"{state} {tool.name:<8} {about}".rstrip())
        if tool.state != "ok":
            lines += [paint(f"{'':<18}tried {place}", "dim") for place in tool.tried]
        if tool.remedy:
            lines.append(f"{'':<18}to get it: {tool.remedy}")
    return "\n".join(lines)
