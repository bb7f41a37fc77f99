"""What `verify` prints."""

from ruleout.ops.rechecking import Recheck
from ruleout.ops.verifying import CheckedSeal, Problem, Verification
from ruleout.text import clip, counted, listed
from ruleout.views.paint import Paint

_MOST_SHOWN = 40


def verify(result: Verification, paint: Paint) -> str:
    lines = [line for seal in result.seals for line in _seal(seal, result, paint)]
    lines += [_fault(fault, paint) for fault in result.faults[:_MOST_SHOWN]]
    if len(result.faults) > _MOST_SHOWN:
        lines.append(f"and {len(result.faults) - _MOST_SHOWN:,} more, which --json lists")
    where = f" Store: {result.store}" if result.store else ""
    if result.ok:
        counts = f"{counted(result.records, 'record')} and {counted(len(result.seals), 'seal')}"
        lines.append(f"{paint('Verified', 'good')} {counts}.{where}")
    else:
        lines.append(
            f"{paint('Not verified', 'bad')}: {counted(len(result.faults), 'fault')}.{where}"
        )
    remedies = dict.fromkeys(fault.next for fault in result.faults if fault.next)
    return "\n".join([*lines, *(f"next: {remedy}" for remedy in remedies)])


def _seal(seal: CheckedSeal, result: Verification, paint: Paint) -> list[str]:
    name = paint(_name(seal.case), "bold")
    since = f", and {seal.unsealed:,} written since" if seal.unsealed else ""
    source = f" in {seal.bundle}" if seal.bundle else ""
    if seal.key in result.trusted_keys:
        whose = "named by --key"
    elif seal.key == result.own_key:
        whose = "your key"
    else:
        whose = paint("not your key: confirm it with the signer", "warn")
    return [
        f"{name}: {counted(seal.size, 'record')} sealed{source}{since}",
        f"  root: {seal.root}",
        f"  signed by: {seal.key} ({whose})",
        *(f"  {line}" for line in (_recheck(seal.recheck, paint) if seal.recheck else ())),
    ]


def _recheck(again: Recheck, paint: Paint) -> list[str]:
    lines = [f"solver: {counted(again.verdicts, 'verdict')} computed again"]
    if again.not_recomputable:
        labels = _names(again.not_recomputable)
        lines.append(paint(f"not recomputable, since the model is redacted: {labels}", "warn"))
    if again.redacted:
        lines.append(paint(f"redacted: {_names(again.redacted)}", "warn"))
    cause = " + ".join(map(_name, again.cause))
    if again.state != "accepted":
        unmet = counted(len(again.failing), "condition")
        audit = f"{unmet} unmet; the case is {again.state} and claims no cause"
    elif again.failing:
        audit = f"fails {listed(again.failing)}; accepted {cause}"
    else:
        audit = f"passes; accepted {cause} ({listed(again.qualifiers) or 'confirmed'})"
    return [*lines, f"audit: {audit}"]


def _name(name: object) -> str:
    """A stranger's bundle chooses its own names, and none may start a line of its own."""
    return clip(str(name), 200)


def _names(names: list[str]) -> str:
    return listed(map(_name, names))


def _fault(fault: Problem, paint: Paint) -> str:
    names = [fault.case, fault.label, fault.record]
    subject = " ".join(_name(name) for name in dict.fromkeys(names) if name)
    return f"{paint('FAULT', 'bad')}{' ' * bool(subject)}{subject}: {clip(fault.message, 1000)}"
