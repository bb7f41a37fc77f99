"""Telling whether a Markdown view says what the records do, without rendering it again.

Wording and layout change between versions of ruleout, so a fresh rendering proves nothing about
an older file. Instead each view ends with a stamp, which Markdown does not show: the records that
it was made from, and a digest of its own words. The stamp is stored format.

A view from before there were stamps is judged by its headline: the cause and the verdict.
"""

import re
from collections.abc import Sequence
from hashlib import sha256
from html import unescape

from ruleout.case.entries import Stored
from ruleout.case.fixes import latest_fix
from ruleout.case.proofs.origins import origin_of
from ruleout.case.replay import replay
from ruleout.case.state import State
from ruleout.case.vocabulary import Phase
from ruleout.gate.qualifiers import qualifiers
from ruleout.gate.rule import AuditContext

_MARK = "[ruleout-view]: #"
_STAMP = re.compile(re.escape(_MARK) + r' "(\S+) at (\w+), sha256 (\w+)"\s*\Z')
_HEADLINE = re.compile(r"(?m)^\*\*Root cause: (.*?)\.\*\*(?: Verdict: \*\*(.*?)\*\*)?")
_FENCED = re.compile(r"(?ms)^(`{3,})text$.*?(?:^\1$|\Z)")
_HASH_DIGITS = 16
_EDITED = "was edited by hand"
_OTHER_CAUSE = "does not state the cause and the verdict that are on record"


def stamped(state: State, text: str) -> str:
    phase, last = state.phase, state.entries[-1].hash[:_HASH_DIGITS]
    return f'{text}\n{_MARK} "{phase} at {last}, sha256 {_digest(text, phase, last)}"\n'


def _digest(*parts: str) -> str:
    """Line ends and spaces do not count, since git and editors change them."""
    return sha256(" ".join(" ".join(parts).split()).encode(errors="backslashreplace")).hexdigest()


def states_a_cause(text: str) -> bool:
    stamp = _STAMP.search(text)
    return bool(stamp and stamp[1] == Phase.ACCEPTED) or bool(_headlines(text))


class Standard:
    """What a case's views must agree with: its sealed records, or those and some that followed."""

    def __init__(self, state: State, sealed: int, now: float):
        self._now = now
        self._records: Sequence[Stored] = [entry.record for entry in state.entries]
        self._sizes = {e.hash[:_HASH_DIGITS]: size for size, e in enumerate(state.entries, 1)}
        self._states = {len(self._records): state}
        self._case, self._sealed = state.case, min(sealed, len(self._records))

    def fault(self, text: str) -> str | None:
        """What is wrong with a view, as the rest of a sentence that starts with its name."""
        stamp = _STAMP.search(text)
        if stamp is None:
            if _MARK in text:
                return _EDITED
            states = (self._at(size) for size in (len(self._records), self._sealed))
            agrees = any(_agrees_unstamped(AuditContext(s, self._now), text) for s in states)
            return None if agrees else _OTHER_CAUSE
        phase, last, digest = stamp.groups()
        if digest != _digest(text[: stamp.start()], phase, last):
            return _EDITED
        if not states_a_cause(text):
            return None
        if last not in self._sizes:
            return "states a cause, from records that are not here"
        size = self._sizes[last]
        state = self._at(size)
        # Anyone can compute a digest, so the headline is read as well.
        origin = origin_of(state, state.cause)
        causes = (_cause(state), *([_words(origin.title)] if origin else []))
        named = all(_words(said).startswith(causes) for said, _ in _headlines(text))
        if not (state.cause and named):
            return _OTHER_CAUSE
        if size < self._sealed and self._claim(size) != self._claim(self._sealed):
            return "is out of date: later records change what it claims"
        return None

    def _at(self, size: int) -> State:
        if size not in self._states:
            self._states[size] = replay(self._case, self._records[:size])
        return self._states[size]

    def _claim(self, size: int) -> object:
        state = self._at(size)
        fix = latest_fix(state)
        chains = [state.hypotheses[name].steps for name in state.cause]
        return state.cause, chains, _verdict(AuditContext(state, self._now)), fix and fix.outcome


def _agrees_unstamped(case: AuditContext, text: str) -> bool:
    state = case.state
    headlines = [(_words(cause), _words(verdict)) for cause, verdict in _headlines(text)]
    if not (state.cause and state.decision):
        return not headlines
    if state.edition >= 2:  # no ruleout that accepts by this edition writes a view with no stamp
        return False
    if not headlines:
        # A raw acceptance leaves the views as they were.
        return not state.decision.native
    return headlines == [(_cause(state), _verdict(case))]


def _headlines(text: str) -> list[tuple[str, str]]:
    """A command's output stands in a fence, and may hold anything."""
    return _HEADLINE.findall(_FENCED.sub("", text))


def _cause(state: State) -> str:
    return _words(" + ".join(state.cause))


def _verdict(case: AuditContext) -> str:
    return _words(" ".join(qualifiers(case)) or "confirmed")


def _words(markdown: str) -> str:
    """Its letters and digits, so that how a version escapes the rest makes no difference."""
    return "".join(f"{word} " for word in re.findall(r"[^\W_]+", unescape(markdown)))
