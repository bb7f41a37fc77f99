"""A case as one page that needs nothing else: no script, no font, no request."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from shlex import quote
from typing import Any, NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ruleout.case.describing import HOLDS_OUTPUT, caveat, provenance
from ruleout.case.entries import Entry
from ruleout.case.events import headline
from ruleout.case.matrix import Matrix, matrix_of
from ruleout.case.vocabulary import Phase, Proof
from ruleout.gate.audit import RULES, statement
from ruleout.gate.qualifiers import CONFIRMED, UNSUPPORTED, in_words
from ruleout.reports import particulars
from ruleout.reports.charts import mark_of, narrowing, support_graph
from ruleout.reports.particulars import caption
from ruleout.reports.proofs import CHAIN_IS_AN_ACCOUNT
from ruleout.reports.references import MENTION
from ruleout.reports.report_data import DECLARED, ReportData
from ruleout.reports.searches import A_LEAD
from ruleout.text import clip, counted, listed, printable

_MOST_ROWS, _MOST_COLUMNS = 14, 14
_OUTPUT_BUDGET = 4_000_000  # characters, shared by the records outside the support
_LEAST_OUTPUT = 600
_HEAD_LINES, _HEAD_CHARACTERS = 12, 1500


class Output(NamedTuple):
    head: str
    rest: str  # behind a fold
    cut: int  # characters that only the logs hold


class Grid(NamedTuple):
    matrix: Matrix
    whole: bool


class Page:
    """What the templates ask of a case. `breaks` is from `fragility.single_points`."""

    def __init__(self, case: ReportData, breaks: Mapping[str, list[str]], whole: str = ""):
        state = self._state = case.state
        self._uncut = {*case.roles, whole}  # a search may lead to the end of one more output
        self._case = case
        self._share = max(_OUTPUT_BUDGET // len(state.entries), _LEAST_OUTPUT)
        self.breaks = breaks
        self.tone = tone_of(case.verdict, case.relapsed)
        self.narrowing = narrowing(case) if case.eliminates else None
        self.graph = (
            support_graph(case, breaks) if case.audit_context.proof is Proof.ELIMINATION else None
        )
        self.evidence = [e.entry for e in state.evidence.values()]
        self.others = [entry for entry in state.entries if entry.label not in state.evidence]
        fallen = (e for e in state.evidence.values() if e.label in state.tainted)
        self.withdrawn = {e.check: e.label for e in fallen if e.check}
        standing = list(filter(state.stands, state.evidence))
        self.reopeners = [label for label in standing if breaks.get(label)]
        self.spare = [label for label in case.roles if breaks.get(label) == []]
        self.untried = [label for label in standing if label not in breaks]

    def cite(self, text: str) -> Markup:
        """The text, with each record that it mentions as a link."""
        parts = re.split(f"({MENTION})", printable(text))
        link = Markup('<a class="ref" href="#r-{0}">{0}</a>')
        return Markup().join(
            link.format(part) if at % 2 and part in self._state.by_label else part
            for at, part in enumerate(parts)
        )

    def grid(self) -> Grid | None:
        """Of a matrix too large to read, the part about the foremost hypotheses."""
        whole = matrix_of(self._state)
        named = {row.name: row for row in whole.rows}
        rows = [named[name] for name in self._case.foremost(_MOST_ROWS) if name in named]
        kept = list(range(len(whole.columns)))
        if len(kept) > _MOST_COLUMNS:
            telling = (at for r in rows for at, c in enumerate(r.cells) if c.own or c.decisive)
            kept = sorted(set(telling))[:_MOST_COLUMNS]
        if not (rows and kept and (self._case.eliminates or whole.columns[0].evidence)):
            return None
        rows = [row._replace(cells=[row.cells[at] for at in kept]) for row in rows]
        part = Matrix([whole.columns[at] for at in kept], rows)
        return Grid(part, (len(rows), len(kept)) == (len(whole.rows), len(whole.columns)))

    def output(self, entry: Entry, text: str) -> Output:
        text, cut = text.rstrip("\n"), 0
        if entry.label not in self._uncut and len(text) > self._share:
            text, cut = text[: self._share], len(text) - self._share
        text = printable(text)
        head = "\n".join(text[:_HEAD_CHARACTERS].split("\n")[:_HEAD_LINES])
        if len(text) - len(head) < _HEAD_CHARACTERS // 10:
            head = text
        return Output(head, text[len(head) :].removeprefix("\n"), cut)


def tone_of(verdict: str, relapsed: bool = False) -> str:
    if relapsed or verdict.startswith((UNSUPPORTED, "damaged")):
        return "bad"
    return {CONFIRMED: "good", Phase.OPEN: "open"}.get(verdict, "warn")


def verdict_words(verdict: str, proofs: Sequence[str], reopened: bool) -> list[str]:
    """A badge for each qualifier. The last also names the proof."""
    *others, last = ("reopened" if reopened else verdict).split(", ")
    return [*others, in_words(last, proofs)]


def _breakable(name: str) -> Markup:
    """A long name wraps after its underscores."""
    return Markup("_<wbr>").join(escape(part) for part in printable(name).split("_"))


def _shown(value: object) -> object:
    return printable(value) if type(value) is str else value


def asset(package: str, name: str) -> Markup:
    """One of our own files, to stand in a page as it is."""
    return Markup(files(package).joinpath("templates", name).read_text(encoding="utf-8"))


def allowed(source: str) -> str:
    """How a content security policy names one inline style or script."""
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


@cache
def environment(*packages: str) -> Environment:
    """The report's templates, and those of `packages` that build on them."""
    found = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (*packages, "ruleout.reports")]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    found.filters |= {"clip": clip, "listed": listed, "counted": counted, "quoted": quote}
    found.filters |= {"breakable": _breakable}
    style = asset("ruleout.reports", "report.css")
    policy = f"default-src 'none'; base-uri 'none'; img-src data:; style-src {allowed(style)}"
    found.globals |= {"style": style, "base_policy": policy, "rules": RULES, "declared": DECLARED}
    for function in (caption, caveat, headline, mark_of, provenance, statement, tone_of):
        found.globals[function.__name__] = function
    found.globals |= {"particulars": particulars, "verdict_words": verdict_words}
    found.globals |= {"a_lead": A_LEAD, "holds_output": HOLDS_OUTPUT}
    found.globals["chain_is_an_account"] = CHAIN_IS_AN_ACCOUNT
    return found


def context(case: ReportData, breaks: Mapping[str, list[str]], whole: str = "") -> dict[str, Any]:
    return {"case": case, "state": case.state, "page": Page(case, breaks, whole)}


def report_page(case: ReportData, breaks: Mapping[str, list[str]]) -> str:
    return environment().get_template("case.html").render(context(case, breaks), frame="frame.html")
