"""What `redact` prints."""

from shlex import quote

from ruleout.ops.redacting import Redacted
from ruleout.text import clip, listed
from ruleout.views.paint import Paint


def redact(result: Redacted, paint: Paint) -> str:
    lines = [
        f"{paint(result.id, 'bold')} erased the text of {result.erased}. Its hashes, attributes "
        f"and title ({clip(result.title, 80)}) stay."
    ]
    if result.kept:
        names = clip(listed(result.kept), 300)
        warning = f"The secret may also be in its attributes, which cannot be erased: {names}."
        lines.append(paint(warning, "warn"))
    if result.rewritten:
        lines.append(f"Rewrote {listed(result.rewritten)}")
    if result.inventory:
        warning = f"scope also wrote its query and gap in {result.inventory}: delete that line."
        lines.append(paint(warning, "warn"))
    reach = "Earlier commits, exports, HTML reports and backups still hold the text."
    case = quote(result.case)
    steps = [f"ruleout report --case={case} --html {quote(page)}" for page in result.pages]
    lines += [paint(reach, "warn"), *(f"next: {step}" for step in steps or ["ruleout verify"])]
    return "\n".join(lines)
