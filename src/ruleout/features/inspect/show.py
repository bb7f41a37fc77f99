"""`show`: one record, hypothesis, assumption or check."""

from typing import Annotated, Any, NamedTuple

from ruleout.case.describing import bookkeeping, caveat, provenance, says_something
from ruleout.case.entries import Entry
from ruleout.case.events import headline
from ruleout.case.hypothesis_status import hypothesis_statuses
from ruleout.case.proofs.accountings import witnesses
from ruleout.case.readings import assumption_status, horizon, stale_since, tests_of
from ruleout.case.state import State
from ruleout.case.timeline import timeline
from ruleout.casework.cases import Case, load
from ruleout.command.arguments import Arg
from ruleout.command.paint import Paint
from ruleout.project import Project
from ruleout.text import listed

Json = dict[str, Any]
_UNSHOWN = bookkeeping() | {"event", "hypothesis_id", "reliability"}


class Shown(NamedTuple):
    id: str
    type: str
    title: str
    status: str  # a hypothesis's status; for a record, standing or void
    why: str
    fields: Json
    content: str
    history: list[str]
    created_at: str
    text_sha256: str
    record_sha256: str


def show(
    project: Project,
    record: Annotated[str, Arg("A label, a name, or the start of a hash", metavar="ID")],
) -> Shown:
    """Show one record, hypothesis, assumption or check, and the reason for its status."""
    case = load(project)
    state, model = case.state, case.state.model
    name = state.name_of(record)
    if name and name in state.hypotheses:
        return _hypothesis(state, name)
    if name and name in state.assumptions:
        return _assumption(state, name)
    if model and record in model.checks and record not in state.by_label:
        return _check(state, record)
    return _record(case, state.find(record))


def _shown(entry: Entry, status: str, why: str, fields: Json) -> Shown:
    """The record itself, with only the fields that say something."""
    record = entry.record
    said = {k: v for k, v in fields.items() if says_something(v)}
    about = record.created_at, record.text_sha256, entry.hash
    return Shown(entry.label, record.type, record.title, status, why, said, "", [], *about)


def _hypothesis(state: State, name: str) -> Shown:
    h, standing, model = state.hypotheses[name], hypothesis_statuses(state)[name], state.model
    predicted = {c: model.allowed(name, c) or ["anything"] for c in h.falsifiers} if model else {}
    fields = {
        "chain": h.chain,
        "class": list(h.classes),
        "negates": h.negates,
        "falsifier": h.falsifier,
        "predicts": [f"{check} = {' or '.join(outcomes)}" for check, outcomes in predicted.items()],
        "evidence": list(standing.evidence),
        "rules": list(standing.rules),
        "witness": [e.label for e in witnesses(state, name)],
        **(dict(h.switch.details) if h.switch else {}),
    }
    history = [
        f"{moment.entry.label}: {move.after}" + (f", {move.why}" if move.before else "")
        for moment in timeline(state)
        for move in moment.moves
        if move.name == name
    ]
    shown = _shown(state.find(name), standing.status, standing.why, fields)
    return shown._replace(id=h.label, type="hypothesis", title=name, history=history)


def _assumption(state: State, name: str) -> Shown:
    a = state.assumptions[name]
    tests = [e.label for e in tests_of(state, a)]
    status = assumption_status(state, a)
    negations = [h.name for h in state.hypotheses.values() if h.negates == name]
    fields = {"claim": a.claim, "kind": a.kind, "check": a.check, "holds": list(a.holds)}
    fields |= {"falsifier": a.falsifier, "negated by": negations}
    shown = _shown(state.find(name), status, (f"by {listed(tests)}" if tests else ""), fields)
    return shown._replace(id=a.label, type="assumption", title=name)


def _check(state: State, name: str) -> Shown:
    model = state.model
    assert model
    check = model.checks[name]
    looks = [e.entry for e in state.evidence.values() if e.check == name]
    fields = {
        "run" if check.command_key else "how": model.command(name),
        "source": check.source,
        "outcomes": check.outcomes,
        "otherwise": check.otherwise,
        "cost": check.cost,
        "predicted": [
            f"{' or '.join(model.allowed(h.name, name) or ['anything'])} by {h.name}"
            for h in state.hypotheses.values()
            if name in h.falsifiers
        ],
    }
    history = [f"{e.label}: {caveat(state, e) or headline(state, e)}" for e in looks]
    status = "observed" if looks else "unobserved" if check.available else "unavailable"
    shown = _shown(model.entry, status, "", fields)
    return shown._replace(id=name, type="check", title=name, history=history)


def _record(case: Case, entry: Entry) -> Shown:
    state = case.state
    stated = {**entry.facts, **entry.details} if entry.native else entry.record.attributes
    fields = {key: value for key, value in stated.items() if key not in _UNSHOWN}
    void = caveat(state, entry)
    why = void
    if evidence := state.evidence.get(entry.label):
        fields = {"reliability": provenance(evidence)} | fields
        does = case.audit_context().roles.get(entry.label, [])
        why = void or listed(f"{verb} {what}" for verb, what in does)
        if change := stale_since(state, evidence, horizon(state)):
            fields["stale since"] = change.entry.label
    for link in entry.record.links:
        targets = [state.by_hash[sha].label for sha in entry.linked(link) if sha in state.by_hash]
        fields |= {link: targets} if targets else {}
    fields["writer"] = entry.record.writer
    return _shown(entry, "void" if void else "standing", why, fields)._replace(
        content=entry.content
    )


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_value(entry)}" for key, entry in value.items())
    if isinstance(value, list):
        lines = [_value(entry) for entry in value]
        is_prose = sum(map(len, lines)) > 100 and any(" " in line for line in lines)
        return "".join(f"\n    {line}" for line in lines) if is_prose else listed(lines, 40)
    return str(value).rstrip().replace("\n", "\n    ")


def render(result: Shown, paint: Paint) -> str:
    name = result.title if result.id != result.title else result.type
    lines = [f"{paint(result.id, 'bold')} {name}"]
    lines.append(f"  {result.status}" + (f": {result.why}" if result.why else ""))
    lines += [f"  {paint(key + ':', 'dim')} {_value(v)}" for key, v in result.fields.items()]
    if result.history:
        lines += [f"  {paint('history:', 'dim')}", *(f"    {line}" for line in result.history)]
    lines.append(f"  {paint('recorded:', 'dim')} {result.created_at}, {result.record_sha256[:12]}")
    return "\n".join([*lines, *(["", result.content.rstrip()] if result.content.strip() else [])])
