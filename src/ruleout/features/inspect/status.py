"""`status`: where a case stands."""

from collections.abc import Sequence

from ruleout.case.describing import caveat, gist
from ruleout.case.entries import Entry
from ruleout.case.facts import Evidence, named
from ruleout.case.hypothesis_status import statuses
from ruleout.case.payloads import Event
from ruleout.case.readings import assumption_status
from ruleout.case.state import State
from ruleout.case.vocabulary import Phase, Status
from ruleout.casework.cases import Case, load
from ruleout.casework.committed import MERGE
from ruleout.command.paint import PLAIN, STATUS_TONES, Paint
from ruleout.gate.advice.steps import next_steps as ranked_steps
from ruleout.gate.audit import Result, audit, name_of
from ruleout.gate.concerns import fix_result
from ruleout.gate.qualifiers import CONFIRMED, in_words, proofs_of, qualifiers, verdict_of
from ruleout.gate.rule import Step, advice
from ruleout.project import Project, is_switched
from ruleout.quick_typing import NamedTuple
from ruleout.text import clip

_RECENT_EVIDENCE = 8


class Overview(NamedTuple):
    case: str
    state: str
    verdict: str  # confirmed, the qualifiers, or the state
    symptom: str
    severity: str
    kinds: list[str]
    model: str | None  # its label and file
    solver: str | None  # the state of the last verdict
    unlisted: bool | None  # whether "none of these" still fits
    hypotheses: dict[str, str]
    candidates: list[tuple[str, ...]]
    cause: list[str]
    assumptions: dict[str, str]  # holds, false, doubted, tested or untested
    evidence: dict[str, str]  # the latest few
    evidence_count: int
    failing: list[str]
    qualifiers: list[str]
    fix: str | None
    note: str | None  # the latest, or why the case was closed
    next: list[str]
    steps: list[Step]
    unsealed: bool = False  # accepted, and the tree holds no seal of it
    proof: Sequence[str] = ()  # of an accepted cause: experiment, accounting, elimination
    doubts: Sequence[str] = ()  # of the last note
    plans: Sequence[str] = ()  # its next steps
    diverged: str | None = None  # why it needs merging with the committed case
    experiment: bool = False  # one is running in this worktree, so the files may be switched


def status(project: Project) -> Overview:
    """Show the whole case in under 1.5 KB: enough to carry on after losing all context."""
    return status_of(load(project))


def status_of(case: Case) -> Overview:
    # Nothing is called confirmed on records that were not verified.
    state, context = case.state, case.audit_context(verified=bool(case.state.cause))
    model = state.model or next(reversed(state.standing_models), None)
    verdict = state.current_verdict
    steps = ranked_steps(context, 3)
    if case.apart:
        steps = [Step(MERGE, "it joins both, and loses nothing"), *steps[:2]]
    last = _last_notes(state)
    closed = state.decision if state.phase in (Phase.MITIGATED, Phase.INCONCLUSIVE) else None
    note = closed or next((n for n in reversed(state.standing(Event.NOTED)) if n.content), None)
    return Overview(
        case.id,
        state.phase,
        verdict_of(context),
        state.symptom,
        state.opening.facts.get("severity", "normal"),
        state.kinds,
        f"{model.label} {model.file or model.result}" if model else None,
        verdict.state if verdict else None,
        verdict.unlisted if verdict else None,
        {name: str(found) for name, found in statuses(state).items()},
        context.candidates,
        list(state.cause),
        {name: assumption_status(state, a) for name, a in state.assumptions.items()},
        {e.label: _brief(state, e) for e in list(state.evidence.values())[-_RECENT_EVIDENCE:]},
        len(state.evidence),
        [c.rule.id for c in audit(context) if c.result is Result.FAIL],
        list(qualifiers(context)),
        fix_result(state),
        note.content if note else None,
        [step.command for step in steps],
        steps,
        unsealed=case.is_unsealed(),
        proof=[str(proof) for proof in proofs_of(context)],
        doubts=[line for entry in last for line in entry.details.get("doubts", ())],
        plans=[line for entry in last for line in entry.details.get("next", ())],
        diverged=case.apart,
        experiment=is_switched(case.project),
    )


def _last_notes(state: State) -> list[Entry]:
    """The last note or, if that came by a merge, the last one of each side."""
    notes = state.standing(Event.NOTED)
    if not (notes and "copied" in notes[-1].facts):
        return notes[-1:]
    starts = [e for e in state.of(Event.MERGED) if e.position < notes[-1].position]
    return [*[n for n in notes if starts and n.position < starts[-1].position][-1:], notes[-1]]


def _brief(state: State, evidence: Evidence) -> str:
    counts = evidence.after_fix or not caveat(state, evidence.entry)
    return gist(evidence, 60) if counts else "(does not count)"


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
    return joint.join([*shown, *([f"+{rest} more"] if rest else [])])


def render(result: Overview, paint: Paint) -> str:
    """Every list gets the same budget, which shrinks until the whole fits."""
    for budget in (400, 260, 180, 120, 80, 50, 30):
        if len(_status(result, PLAIN, budget).encode()) <= STATUS_BYTES:
            break
    return _status(result, paint, budget)


def _state(result: Overview, paint: Paint, budget: int) -> str:
    if result.state != Phase.ACCEPTED:
        return result.state
    verdict = paint(
        in_words(result.verdict, result.proof), "good" if result.verdict == CONFIRMED else "warn"
    )
    return f"accepted {_fit(result.cause, max(budget, 70), ' + ')}: {verdict}"


def _status(result: Overview, paint: Paint, budget: int) -> str:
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
    for kind in Status:
        names = _fit([name for name, now in result.hypotheses.items() if now == kind], budget)
        if names and kind is not Status.ACCEPTED:
            lines.append(f"{paint(kind, STATUS_TONES[kind])}: {names}")
    assumptions = [f"{name} {found}" for name, found in result.assumptions.items()]
    evidence = [f"{label} {seen}" for label, seen in reversed(result.evidence.items())]
    earlier = result.evidence_count - len(evidence)
    rest = {
        "assumptions": _fit(assumptions, budget),
        f"evidence ({result.evidence_count})": _fit(
            evidence + (["..."] if earlier else []), budget, "; "
        ),
        "failing": _fit([name_of(id) for id in result.failing], budget),
        "qualifiers": (", ".join(result.qualifiers) if result.state != Phase.ACCEPTED else ""),
        "unsealed": "restore its seal from git, or: ruleout seal" if result.unsealed else "",
        "fix": clip((result.fix or "").removeprefix("The fix "), max(budget, 100)),
        "note": clip(result.note or "", budget),
        "doubts": _fit([clip(line, budget - 2) for line in result.doubts], budget, "; "),
        "plans": _fit([clip(line, budget - 2) for line in result.plans], budget, "; "),
        "diverged": result.diverged,
        "experiment": "running, so the files may not be yours" if result.experiment else "",
    }
    lines += [f"{heading}: {text}" for heading, text in rest.items() if text]
    first, *later = result.steps
    lines.append(f"{paint('next:', 'bold')} {_line(advice(first), 420)}")
    lines += [f"then: {_line(advice(step), budget)}" for step in later if budget > 200]
    return "\n".join(lines)


def _line(text: str, width: int) -> str:
    return text if len(text.encode()) <= width else clip(text, width)
