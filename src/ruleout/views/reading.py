"""`status` and `next` as text."""

from ruleout.case.facts import named
from ruleout.case.vocabulary import Phase
from ruleout.case.vocabulary import Status as HypothesisStatus
from ruleout.ops.reading import NextSteps, Status
from ruleout.rules.rule import advice
from ruleout.rules.verdict import CONFIRMED
from ruleout.text import clip
from ruleout.views.paint import PLAIN, STATUS_TONES, Paint

STATUS_BYTES = 1450


def _fit(items: list[str], budget: int, joint: str = ", ") -> str:
    """As many items as fit in so many bytes, and a count of the rest."""
    shown: list[str] = []
    for item in items:
        budget -= len(item.encode()) + len(joint)
        if budget < 0:
            break
        shown.append(item)
    rest = len(items) - len(shown)
    return joint.join([*shown, *[f"+{rest} more"] * bool(rest)])


def status(result: Status, paint: Paint) -> str:
    """Every list gets the same budget, which shrinks until the whole fits."""
    for budget in (400, 260, 180, 120, 80, 50, 30):
        if len(_status(result, PLAIN, budget).encode()) <= STATUS_BYTES:
            break
    return _status(result, paint, budget)


def _state(result: Status, paint: Paint, budget: int) -> str:
    if result.state != Phase.ACCEPTED:
        return result.state
    verdict = paint(result.verdict, "good" if result.verdict == CONFIRMED else "warn")
    return f"accepted {_fit(result.cause, max(budget, 70), ' + ')}: {verdict}"


def _status(result: Status, paint: Paint, budget: int) -> str:
    about = clip(", ".join([result.severity, *result.kinds]), budget)
    lines = [
        f"{paint(clip(result.case, 64), 'bold')}: {_state(result, paint, budget)} ({about})",
        f"symptom: {clip(result.symptom, budget)}",
    ]
    if result.model:
        solved = f": {result.solver}" if result.solver and result.state == Phase.OPEN else ""
        lines.append(f"model: {clip(result.model, budget)}{solved}")
    if result.solver and result.state == Phase.OPEN:
        unlisted = "still fits" if result.unlisted else "is ruled out"
        names = _fit([named(names) for names in result.candidates], budget)
        lines.append(f"candidates: {names or 'none'}; an unlisted cause {unlisted}")
    for kind in HypothesisStatus:
        names = _fit([name for name, now in result.hypotheses.items() if now == kind], budget)
        if names and kind is not HypothesisStatus.ACCEPTED:
            lines.append(f"{paint(kind, STATUS_TONES[kind])}: {names}")
    assumptions = [f"{name} {found}" for name, found in result.assumptions.items()]
    evidence = [f"{label} {seen}" for label, seen in reversed(result.evidence.items())]
    earlier = result.evidence_count - len(evidence)
    rest = {
        "assumptions": _fit(assumptions, budget),
        f"evidence ({result.evidence_count})": _fit(
            evidence + ["..."] * bool(earlier), budget, "; "
        ),
        "failing": _fit(result.failing, budget, " "),
        "qualifiers": ", ".join(result.qualifiers) * (result.state != Phase.ACCEPTED),
        "fix": clip(result.fix or "", 100),
        "note": clip(result.note or "", budget),
    }
    lines += [f"{heading}: {text}" for heading, text in rest.items() if text]
    first, *later = result.steps
    lines.append(f"{paint('next:', 'bold')} {_line(advice(first), 420)}")
    lines += [f"then: {_line(advice(step), budget)}" for step in later if budget > 200]
    return "\n".join(lines)


def _line(text: str, width: int) -> str:
    return text if len(text.encode()) <= width else clip(text, width)


def next_steps(result: NextSteps, paint: Paint) -> str:
    if result.plan:
        from ruleout.views.solving import plan_tree

        return plan_tree(result.plan, paint)
    lines = []
    for rank, step in enumerate(result.steps, 1):
        if step.cost is not None:
            step = step._replace(why=f"{step.why}, cost {step.cost:g}")
        lines.append(f"{paint(f'{rank}.', 'dim')} {advice(step)}")
    return "\n".join(lines)
