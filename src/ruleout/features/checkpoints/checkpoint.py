"""Checkpoints: note a belief, drop what was built on a wrong one, resume from a sound one."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, NamedTuple

from ruleout import confidence as numbers
from ruleout import limits
from ruleout.checkpoints.chain import Chain, resolve
from ruleout.checkpoints.documents import document, moment, parse_object
from ruleout.checkpoints.folder import refresh
from ruleout.checkpoints.hidden import Hidden, has_mask
from ruleout.checkpoints.naming import chain_name, writing_to
from ruleout.checkpoints.records import TYPES
from ruleout.checkpoints.tree import Checkpoint, Content, Json, irreversible_actions
from ruleout.command.arguments import Arg
from ruleout.errors import BadInput, NotFound
from ruleout.features.checkpoints.divergence import Difference, compare
from ruleout.features.checkpoints.inputs import basis_in, changed_files, digest, pin
from ruleout.project import Project, current_case, has_store, mask, path, store
from ruleout.text import clip, listed, read_text

_ChainName = Annotated[str | None, Arg("A chain other than this worktree's own", metavar="NAME")]
_Object = Json | str | None  # a JSON object, or its text
_SUGGESTED_FROM = 1000


class Created(NamedTuple):
    checkpoint_id: str
    sequence: int
    parent: str | None
    warning: str | None = None


class Listed(NamedTuple):
    checkpoints: list[Json]


class Found(NamedTuple):
    checkpoint_id: str | None
    checkpoint: Json | None


class Tainted(NamedTuple):
    tainted: list[str]
    recovery_point: str | None
    irreversible_actions: list[Any]  # taken after the recovery point: these need a person
    warning: str | None = None


class Decayed(NamedTuple):
    confidence: float
    meets_threshold: bool
    threshold: float


class Product(NamedTuple):
    confidence: float
    steps: int


class Diverged(NamedTuple):
    checkpoint_id: str | None
    differences: list[Difference]
    recovery_point: str | None
    not_compared: list[str]
    tainted: list[str]
    irreversible_actions: list[Any]
    warning: str | None = None


class Gate(NamedTuple):
    ok: bool
    confidence: float | None
    threshold: float
    checkpoint_id: str | None
    error: str | None = None
    warning: str | None = None


def create(
    project: Project,
    *,
    task: Annotated[str, Arg("What you are doing", metavar="TEXT")],
    confidence: Annotated[float, Arg("How sure you are, from 0 to 1", metavar="C")],
    assumptions: Annotated[
        Sequence[str], Arg("What you take as true", metavar="TEXT", spread=True)
    ] = (),
    reasoning: Annotated[
        Sequence[str], Arg("The steps that led here", metavar="STEP", spread=True)
    ] = (),
    external_state: Annotated[
        _Object, Arg("What you believe of the world, and its irreversible_actions", metavar="JSON")
    ] = None,
    decay: Annotated[
        str | None, Arg("How confidence fades: 0.1/min, market, news, historical", metavar="RATE")
    ] = None,
    watch: Annotated[
        Sequence[str], Arg("Files that should not change", metavar="FILE", local=True, spread=True)
    ] = (),
    rests_on: Annotated[
        Sequence[str],
        Arg("Records of the open case; by default its evidence so far", metavar="ID", spread=True),
    ] = (),
    chain: _ChainName = None,
) -> Created:
    """Note what you believe and have done, on top of the newest untainted checkpoint."""
    given = Content(
        task=_said(task, "the task"),
        reasoning=_several(reasoning),
        assumptions=_several(assumptions),
        external_state=_state(external_state, "the external state"),
        watched=pin(project, _several(watch), lambda: _live(project, chain)),
        extra={},
    )
    score = numbers.probability(confidence, "the confidence")
    rate = 0.0 if decay is None else numbers.parse_decay(decay)
    content = Hidden(project).stored(given)
    case, ledger = current_case(project), store(project, create=True)
    ledger.ensure_types(TYPES)
    # The case's lock comes first, as in a taint of evidence, which must not slip in between.
    with ledger.transaction(*filter(None, [case])), writing_to(project, chain) as own:
        basis = basis_in(project, case, _several(rests_on))
        made = own.add(Checkpoint("", own.name, 0, 0, "", None, None, score, rate, basis, content))
    return Created(made.id, made.sequence, made.parent, refresh(project, own))


def list_(
    project: Project,
    *,
    tainted_only: Annotated[bool, "Only the tainted ones"] = False,
    last: Annotated[int | None, Arg("Only the newest N", metavar="N")] = None,
    chain: _ChainName = None,
) -> Listed:
    """List the checkpoints, oldest first."""
    if last is not None and last < 0:
        raise BadInput(f"--last must be 0 or more, and is {last}.")
    own = _existing(project, chain)
    if own is None or last == 0:
        return Listed([])
    with own.store.snapshot():
        found = own.checkpoints() if last is None or tainted_only else own.last(min(last, 2**62))
        taints = own.taints_of(found)
    if tainted_only:
        found = [one for one in found if one.id in taints][-(last or 0) :]
    return Listed([document(one, taints.get(one.id)) for one in found])


def get(
    project: Project,
    checkpoint_id: Annotated[str, Arg("An id, or a unique prefix of one", metavar="ID")],
) -> Found:
    """Show one checkpoint, of any chain."""
    found = resolve(store(project) if has_store(project) else None, checkpoint_id)
    return Found(found.id, document(found, Chain(store(project), found.chain).taint_of(found.id)))


def taint(
    project: Project,
    *,
    from_: Annotated[
        str | None, Arg("The first checkpoint that is wrong", flag="from", metavar="ID")
    ] = None,
    assumption: Annotated[
        str | None, Arg("Or start at the first one that assumed this", metavar="TEXT")
    ] = None,
    reason: Annotated[
        str | None, Arg("What showed it to be wrong; needed with --from", metavar="TEXT")
    ] = None,
    chain: _ChainName = None,
) -> Tainted:
    """Mark a checkpoint and all its descendants as unsound. Nothing is deleted."""
    if (from_ is None) == (assumption is None):
        raise BadInput("give either --from ID or --assumption TEXT.")
    if assumption is not None:
        reason = reason or f"The assumption failed: {assumption}"
    why = mask(project, _said(reason, "the reason"))
    if from_ is not None:
        start = resolve(store(project) if has_store(project) else None, from_)
        own = Chain(store(project), start.chain, project._writer)
        with own.locked():
            result = _taint(own, [start], why)
    else:
        said = _said(assumption, "the assumption")
        words = mask(project, said)
        if (found := _existing(project, chain)) is None:
            raise _not_assumed(None, words)
        with (own := found).locked():
            if not (roots := _assuming(project, own, said)):
                raise _not_assumed(own, words)
            result = _taint(own, roots, why)
    return result._replace(warning=refresh(project, own))


def find_valid(project: Project, *, chain: _ChainName = None) -> Found:
    """Find the newest untainted checkpoint: the point to resume from."""
    own = _existing(project, chain)
    valid = own.valid() if own else None
    return Found(valid.id, document(valid, None)) if valid else Found(None, None)


def confidence(
    project: Project,
    *,
    initial: Annotated[float, Arg("The confidence at first, from 0 to 1", metavar="C")],
    decay_rate: Annotated[float | None, Arg("The rate, in the age's unit", metavar="R")] = None,
    decay: Annotated[
        str | None,
        Arg("Or a rate with its unit: 0.1/min, market, news, historical", metavar="RATE"),
    ] = None,
    age_minutes: Annotated[float | None, Arg("The age in minutes", metavar="N")] = None,
    age_hours: Annotated[float | None, Arg("Or in hours", metavar="N")] = None,
    age_days: Annotated[float | None, Arg("Or in days", metavar="N")] = None,
    threshold: Annotated[
        float, Arg("What it must meet (default 0.7)", metavar="T")
    ] = numbers.TO_ACT,
) -> Decayed:
    """Work out what is left of a confidence: initial * exp(-rate * age)."""
    in_units = ((age_minutes, 60), (age_hours, 3600), (age_days, 86400))
    ages = [(age, unit) for age, unit in in_units if age is not None]
    if len(ages) != 1:
        raise BadInput("give exactly one of --age-minutes, --age-hours and --age-days.")
    [(age, unit)] = ages
    if decay_rate is not None and decay is None:
        rate = numbers.not_negative(decay_rate, "the decay rate")
    elif decay is not None and decay_rate is None:
        rate = numbers.parse_decay(decay) * unit
    else:
        raise BadInput("give either --decay-rate or --decay.")
    start = numbers.probability(initial, "the initial confidence")
    left = numbers.tidy(numbers.decayed(start, rate, numbers.not_negative(age, "the age")))
    return Decayed(left, left >= numbers.probability(threshold, "the threshold"), threshold)


def confidence_chain(
    project: Project,
    confidences: Annotated[Sequence[float], Arg("The confidence of each step", metavar="C")] = (),
    *,
    file: Annotated[str | None, Arg("Or a file of one a line", metavar="FILE", local=True)] = None,
) -> Product:
    """Multiply the confidences of steps that must all hold."""
    if bool(confidences) == (file is not None):
        raise BadInput("give either some confidences or --file.")
    if file is not None:
        text = read_text(path(project, file), limits.RECORD_TEXT_BYTES)
        confidences = numbers.parse_list(text, file)
    return Product(numbers.tidy(numbers.product(confidences)), len(confidences))


def diverged(
    project: Project,
    *,
    actual: Annotated[
        _Object, Arg("The world as it is, to compare with external_state", metavar="JSON")
    ] = None,
    taint: Annotated[bool, "Also taint from that point"] = False,
    chain: _ChainName = None,
) -> Diverged:
    """Find the earliest checkpoint that a watched file or the actual state contradicts."""
    world = _state(actual, "the actual state") or {}
    own = _existing(project, chain)
    live = own.live() if own else []
    files = {name for checkpoint in live for name in checkpoint.content.watched}
    now = {name: digest(project, name) for name in files}
    found, unknown = compare(live, world, now.get, Hidden(project))
    if own is None or not found:
        return Diverged(None, [], live[-1].id if live else None, unknown, [], [])
    first = next(one for one in live if one.id == found[0].checkpoint_id)
    if not taint:
        earlier = live[: live.index(first)]
        recovery = earlier[-1] if earlier else None
        actions = irreversible_actions(own.checkpoints(since=first.position), recovery)
        return Diverged(first.id, found, recovery.id if recovery else None, unknown, [], actions)
    contradicted = {one.checkpoint_id for one in found}
    reason = "Diverged: " + "; ".join(f"{one.kind} {clip(one.key, 200)}" for one in found[:20])
    with own.locked():
        result = _taint(own, [one for one in live if one.id in contradicted], reason)
    return Diverged(
        first.id,
        found,
        result.recovery_point,
        unknown,
        result.tainted,
        result.irreversible_actions,
        refresh(project, own),
    )


def gate(
    project: Project,
    *,
    irreversible: Annotated[bool, "The action cannot be undone: ask for 0.85, not 0.7"] = False,
    chain: _ChainName = None,
) -> Gate:
    """Ask whether the newest checkpoint is sound, up to date, and sure enough to act on."""
    needed = numbers.TO_ACT_IRREVERSIBLY if irreversible else numbers.TO_ACT
    own = _existing(project, chain)
    if own is None or not (last := own.last(1)):
        return Gate(False, None, needed, None, "There is no checkpoint. Create one before acting.")
    [newest] = last
    age = (datetime.now(UTC) - moment(newest.timestamp)).total_seconds()
    left = numbers.tidy(numbers.decayed(newest.confidence, newest.decay, age))
    error = None
    if found := own.taint_of(newest.id):
        error = f"The newest checkpoint is tainted ({found.reason}). Resume from find-valid."
    elif left < needed:
        error = f"Confidence {left:g} is below {needed}. Check again, then create a checkpoint."
    elif changed := changed_files(project, own.live()):
        error = (
            f"Watched files have changed: {listed(changed, 5)}. Read them again, then create a"
            " checkpoint that watches them."
        )
    return Gate(error is None, left, needed, newest.id, error)


def _live(project: Project, chain: str | None) -> list[Checkpoint]:
    own = _existing(project, chain)
    return own.live() if own else []


def _existing(project: Project, chain: str | None) -> Chain | None:
    """The chain, without making a store for it."""
    name = chain_name(project, chain)
    return Chain(store(project), name, project._writer) if has_store(project) else None


def _taint(chain: Chain, roots: list[Checkpoint], reason: str) -> Tainted:
    lost, _ = chain.taint(roots, reason)
    parent = resolve(chain.store, lost[0].parent) if lost[0].parent else None
    actions = irreversible_actions(lost, parent)
    return Tainted([one.id for one in lost], chain.summary().valid, actions)


def _assuming(project: Project, chain: Chain, assumption: str) -> list[Checkpoint]:
    """The index goes by masked words, so it cannot answer for an assumption with a secret."""
    words = mask(project, assumption)
    if not has_mask(words) and (found := chain.assuming(words)):
        return found
    made = Hidden(project).assumers(chain.checkpoints(), assumption)
    tainted = chain.taints_of(made)
    return [one for one in made if one.id not in tainted] or made[-1:]


def _not_assumed(chain: Chain | None, assumption: str) -> NotFound:
    from difflib import get_close_matches

    recent = chain.last(_SUGGESTED_FROM) if chain else []
    made = {one for checkpoint in recent for one in checkpoint.content.assumptions}
    if assumption in made:
        return NotFound(f"No checkpoint assumes {clip(assumption, 200)!r} with that secret.")
    near = [one for one in sorted(made) if assumption.casefold() in one.casefold()]
    near = near or get_close_matches(assumption[:500], made, 1)
    hint = f" Did you mean {clip(near[0], 200)!r}?" if near else ""
    return NotFound(f"No checkpoint assumes {clip(assumption, 200)!r}.{hint}")


def _said(text: str | None, what: str) -> str:
    if text is None or not text.strip():
        raise BadInput(f"{what} is missing or empty. Say it in a few words.")
    return text


def _several(given: Sequence[str]) -> list[str]:
    """A Python caller's lone string is one item, not one for each letter."""
    return [given] if isinstance(given, str) else list(given)


def _state(given: object, what: str) -> Json | None:
    return None if given is None else parse_object(given, what)
