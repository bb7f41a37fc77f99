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
    if result.rewritten:
        lines.append(f"Rewrote {listed(result.rewritten)}")
    reach = "Earlier commits, exports, HTML reports and backups still hold the text."
    case = quote(result.case)
    steps = [f"ruleout report --case={case} --html {quote(page)}" for page in result.pages]
    lines += [paint(reach, "warn"), *(f"next: {step}" for step in steps or ["ruleout verify"])]
    return "\n".join(lines)
