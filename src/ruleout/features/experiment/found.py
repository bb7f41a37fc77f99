"""What `bisect` and `shrink` share: the search, the experiment after it, and the reply.

`try` takes some of the same flags.
"""

import os
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

from ruleout.calls import Call, call
from ruleout.case.proofs.experiments import in_today
from ruleout.case.proofs.origins import SHORT, doubt_about_today
from ruleout.case.proofs.searches import Search, searches
from ruleout.casework import inputs
from ruleout.casework.cases import Case
from ruleout.casework.experiments.changes import whole
from ruleout.casework.observing.probing import Prober
from ruleout.command.arguments import Arg
from ruleout.command.paint import Paint
from ruleout.command.receipts import next_line
from ruleout.errors import BadInput
from ruleout.features.experiment import outcome
from ruleout.features.experiment.outcome import Tried
from ruleout.features.experiment.search.closing import experiment, state_lead
from ruleout.features.experiment.search.hunks import Hunk
from ruleout.features.experiment.search.runner import SearchRunner
from ruleout.features.experiment.search.space import Lead, SearchSpace
from ruleout.gate.advice.steps import next_steps
from ruleout.gate.remedies import CHAIN
from ruleout.gate.rule import Step
from ruleout.project import Project, path, root
from ruleout.running.budget import Budget
from ruleout.running.cure import Concern
from ruleout.text import clip, counted
from ruleout.worktree.paths import checked

Name = Annotated[str | None, Arg("The name for what is found", flag="as", metavar="NAME")]
Edits = Annotated[
    Sequence[str] | None,
    Arg(
        "Your edits since the symptom showed; with paths, only to those",
        metavar="PATH",
        spread=True,
    ),
]
Keep = Annotated[Sequence[str], Arg("Files to hold as they are today", metavar="PATH", spread=True)]
Tests = Annotated[Sequence[str], Arg("Files to hold as tests", metavar="GLOB")]
Fix = Annotated[Sequence[str], Arg("Files to switch, though they seem to be tests", metavar="GLOB")]
Seconds = Annotated[float, Arg("Stop after this long; repeat the call to go on", metavar="SECONDS")]
Runs = Annotated[int | None, Arg("Stop after this many runs", metavar="N")]
Trust = Annotated[bool, "Run a probe that was recorded elsewhere"]
_ITEMS_SHOWN = 20


class Found(NamedTuple):
    ok: bool  # an experiment bears out what was found
    id: str  # of the search's record
    case: str
    ending: str  # `unfinished`, or how the search ended
    runs: int  # of the search, in this call and in earlier ones
    name: str | None  # of the hypothesis
    result: str | None  # of the experiment
    experiment: Tried | None
    summary: str
    notes: list[str]
    next: list[str]
    steps: list[Step]
    culprit: str | None = None  # a commit or a value
    range: list[str] | None = None  # those among which broken ones hide it, oldest first
    needed: Sequence[str | Hunk] | None = None  # the text of each line or edit, or each hunk
    places: list[str] | None = None  # where each of those is, as PATH:LINE
    concerns: Sequence[Concern] = ()  # these three are the experiment's
    switched: Sequence[str] = ()
    held: Sequence[str] = ()


def several(given: Sequence[str] | Literal[True]) -> list[str]:
    """From Python, one word or path may stand for a list, and True for a flag with no word."""
    if given is True:
        return []
    return [str(one) for one in ([given] if isinstance(given, str | os.PathLike) else given)]


def in_tree(project: Project, given: Sequence[str]) -> list[str]:
    """Paths as the user typed them, from the worktree's root."""
    top = os.path.realpath(root(project))
    places = (os.path.split(path(project, one)) for one in several(given))
    paths = [os.path.relpath(os.path.join(os.path.realpath(up), name), top) for up, name in places]
    if outside := [one for one in paths if one.split("/")[0] == ".."]:
        raise BadInput(f"{outside[0]} is outside the worktree, so it is not switched. Copy it in.")
    return [one if one == "." else checked(one) for one in paths]


def name_in(case: Case, given: str | None) -> str | None:
    if given is None:
        return None
    return inputs.new_name(
        inputs.identifier(given, "--as"), "hypothesis", case.state.assumption_labels
    )


def pursue(
    case: Case, prober: Prober, space: SearchSpace, again: Call, name: str | None, budget: Budget
) -> tuple[Search, Found]:
    """Search, and spend what is left of the budget on proving the answer."""
    known = case.state.hypotheses.get(name or "")
    if known and known.switch and not _was_found(case, known.name):
        raise BadInput(f"{name} has a change of its own. Give --as another name.")
    searcher = SearchRunner(case, space, again, name)
    search = searcher.conduct(budget)
    case, baseline = searcher.case, space.baseline
    tried, note, leads = None, "", list(space.leads(search))
    for lead in _from_current(case, search, leads):
        assert search.name
        case, note, tried = state_lead(case, baseline, search.name, lead), lead.note, None
        if not (left := budget.rest()):
            break
        case, tried = experiment(case, prober, baseline, (search.name,), left)
        if tried.result != "broken":
            break
    notes = [*filter(None, [note]), *baseline.notes]
    if tried:
        tried = tried._replace(notes=[said for said in tried.notes if said not in notes])
    if tried and tried.result == "persists":
        notes.append(space.doubt)
    steps = next_steps(case.audit_context(), 1)
    if tried and tried.result == "broken" and space.kind == "lines":
        editing = call("try", "NAME", edits=True, chain=CHAIN)
        steps = [Step(editing, "if the probe cannot do without those lines, change them instead")]
    if tried and tried.result == "removes" and search.ending == "culprit" and leads[0].paths[1:]:
        narrowing = call("shrink", commit=leads[0].taken.change["culprit"][:SHORT])
        steps.insert(
            0, Step(narrowing, f"finds the lines, among its {len(leads[0].paths):,} files")
        )
    if tried and tried.result == "removes" and doubt_about_today(case.state, tried.names[0]):
        today = in_today(case.state, tried.names[0])
        why = "to find today's cause, name a later commit that does not show the symptom"
        held = leads[0].taken.today  # where a part of it stayed in, that may still be the cause
        if held == "gone" or (held == "left" and today and today.result == "persists"):
            bisect = again if space.kind == "commits" else call("bisect")
            steps.insert(0, Step(bisect.plus(good="REV"), why))
    if not search.ending and steps[0].command != search.again:
        steps.insert(0, Step(search.again, "it goes on from the runs so far"))
    if search.ending and not leads:
        if searcher.broken:
            said = searcher.broken.excerpt().strip().splitlines()[-8:]
            notes += [searcher.broken.why, *(f"  {clip(line, 200)}" for line in said)]
        steps = [space.remedy(search.ending, again)]
        if search.ending == "no-step":
            steps = [
                Step(call("try", "NAME", edits=True, chain=CHAIN), "profile it, then try a fix")
            ]
    result = tried.result if tried else None
    return search, Found(
        result in ("removes", "reduces"),
        search.label,
        case.id,
        search.ending or "unfinished",
        len(search.runs),
        search.name if leads else None,
        result,
        tried,
        f"{counted(len(search.runs), 'run')}: {search.entry.content}.",
        notes,
        [step.command for step in steps],
        steps,
        concerns=tried.concerns if tried else (),
        switched=tried.switched if tried else (),
        held=sorted(baseline.held),
    )


def _was_found(case: Case, name: str) -> bool:
    return any(one.name == name for one in searches(case.state))


def _from_current(case: Case, search: Search, leads: list[Lead]) -> list[Lead]:
    """A call that goes on does not return to a lead which has broken the probe."""
    name = search.name or ""
    current = name in case.state.hypotheses and whole(case.project, case.state, name)
    given = [lead.taken.change for lead in leads]
    return leads[given.index(current) :] if current and current in given else leads


def render(result: Found, paint: Paint) -> str:
    lines = [f"{paint(result.id, 'bold')} after {result.summary}"]
    texts = (one if isinstance(one, str) else one.text for one in result.needed or ())
    items = list(zip(result.places or (), texts, strict=True))
    for place, text in items[:_ITEMS_SHOWN]:
        first, *rest = [line[:160] + "..." * bool(line[160:]) for line in text.split("\n")[:7]]
        lines += (
            [f"  {place}", *(f"    {line}" for line in (first, *rest))]
            if rest
            else [f"  {place}: {first}"]
        )
    if items[_ITEMS_SHOWN:]:
        lines.append(f"  and {len(items) - _ITEMS_SHOWN:,} more: see --json")
    if result.experiment:
        lines += outcome.render(result.experiment, paint).split("\n")[:-1]
    return "\n".join([*lines, *result.notes, next_line(result.steps[0], paint)])
