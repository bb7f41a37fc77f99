"""The earlier cases whose symptom is like a new one.

Two symptoms are alike when the words that they share make up enough of both. Words that any symptom
may have, such as `fails` or `page`, count for little, and never make two alike by themselves.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import suppress
from typing import NamedTuple

from ruleout import limits
from ruleout.calls import call
from ruleout.case.entries import content_of
from ruleout.case.facts import named
from ruleout.case.replay import replay
from ruleout.case.schema import REPORT
from ruleout.case.state import State
from ruleout.casework.case_search.matching import stems
from ruleout.casework.committed import BUNDLE, files_of, is_sealed, may_have_news
from ruleout.errors import Damage, RuleoutError
from ruleout.ledger.records import MANGLED, Record
from ruleout.project import Project, root, store
from ruleout.text import clip, read_text

_START_BYTES = 8192  # the header and the schemas come to about 2 KB
_MOST_NAMED, _MOST_READ = 3, 6
_CHARACTERS = 600  # of a symptom, since some are a whole pasted log
_ALIKE = 0.45
_VAGUE_WEIGHT = 0.25
_VAGUE_WORDS = (
    "about after again all always any app application before broken bug can cannot day do does"
    " doesn during each error every fail failure few get intermittently into isn issue longer"
    " many more most never no not now occasionally often one only our out page problem production"
    " randomly request return run server service show since some sometimes still test than then"
    " time too up use user very we while work wrong"
)


# Checking a bundle costs ten times as much as reading it. No verdict is ever shown from here.
def skimmed(project: Project, case: str) -> State:
    lines = read_text(files_of(project, case)[1], limits.BUNDLE_BYTES).split("\n")
    try:
        items = [json.loads(line)["record"] for line in lines if line.startswith('{"record":')]
        records = [
            Record(at, **{name: item.get(name) for name in Record._fields[1:11]})
            for at, item in enumerate(items, 1)
            if item["work_package_id"] == case
        ]
    except MANGLED:
        records = []
    if not records:
        raise Damage(f"the bundle of {case} is damaged.")
    return replay(case, records)


def first_texts(project: Project, but: Container[str]) -> Iterator[tuple[str, str]]:
    """The text of each committed case's first record, from the start of its bundle."""
    top, reader = os.path.join(root(project), "investigations"), json.JSONDecoder()
    for name in os.listdir(top) if os.path.isdir(top) else ():
        if name in but:
            continue
        try:
            file = os.open(f"{top}/{name}/{BUNDLE}", os.O_RDONLY | os.O_NONBLOCK)
            try:
                start = os.read(file, _START_BYTES)
            finally:
                os.close(file)
            at = start.index(b'"text":"') + 7
            end = start.find(b',"links":', at)
            # A symptom that runs past what was read is cut there, perhaps inside an escape.
            quoted = start[at:end] if end > 0 else start[at:].rpartition(b" ")[0] + b'"'
            yield name, reader.raw_decode(quoted.decode("ascii"))[0]
        except (OSError, ValueError):
            continue


def _words(text: str) -> set[str]:
    """A name such as `test_totals` counts as a word too, beside its parts."""
    names = (word for word in re.findall(r"\w+", text) if "_" in word) if "_" in text else ()
    return {*(word.removesuffix("e") for word in stems(text)), *names}


_VAGUE = _words(_VAGUE_WORDS)


class Earlier(NamedTuple):
    case: str
    state: str
    symptom: str
    cause: list[str]
    chains: list[str]
    next: str

    def __str__(self) -> str:
        cause = f"no cause on record ({self.state})"
        if self.cause:
            cause = f"cause: {clip(named(self.cause), 80)}: {clip('; '.join(self.chains), 200)}"
        seen = f"Seen before in {clip(self.case, 64)}: {clip(self.symptom, 100)}"
        return f"{seen}\n  {cause}\n  {self.next}"


def earlier_cases(project: Project, case: str, symptom: str) -> list[Earlier]:
    """The most alike, those with a cause first. One that cannot be read is passed over."""
    found: list[Earlier] = []
    for _, name in sorted(_alike(project, case, symptom), reverse=True)[:_MOST_READ]:
        with suppress(RuleoutError, LookupError):
            found.append(_earlier(project, name))
        if sum(bool(one.cause) for one in found) == _MOST_NAMED:
            break
    return sorted(found, key=lambda one: not one.cause)[:_MOST_NAMED]


def _alike(project: Project, case: str, symptom: str) -> Iterator[tuple[float, str]]:
    own = _words(symptom[:_CHARACTERS].lower())
    telling, weight = own - _VAGUE, _weight(own)
    texts = store(project).first_texts(REPORT)
    texts |= dict(first_texts(project, but=texts))
    del texts[case]
    # Cutting a thousand symptoms into words would cost more than the rest of the command.
    lowered = {name: text.lower() for name, text in texts.items()}
    held = Counter(name for word in telling for name, text in lowered.items() if word in text)
    for name in (name for name, count in held.items() if count >= min(2, len(telling))):
        is_native = texts[name].startswith(f"{name} R1\n")
        theirs = _words((content_of(lowered[name]) if is_native else lowered[name])[:_CHARACTERS])
        shared = own & theirs
        if len(shared - _VAGUE) >= 2 or telling == theirs - _VAGUE:
            likeness = _weight(shared) / (weight * _weight(theirs)) ** 0.5
            if likeness >= _ALIKE:
                yield likeness, name


def _weight(words: set[str]) -> float:
    return len(words - _VAGUE) + _VAGUE_WEIGHT * len(words & _VAGUE)


def _earlier(project: Project, name: str) -> Earlier:
    records = store(project).records(name)
    is_current = records and not may_have_news(project, name, records)
    state = replay(name, records) if is_current else skimmed(project, name)
    can_recheck = state.cause and is_sealed(project, name)
    return Earlier(
        name,
        state.phase,
        clip(state.symptom, 300),
        list(state.cause),
        [state.hypotheses[member].chain for member in state.cause],
        call("recheck", name) if can_recheck else call("status", case=name),
    )
