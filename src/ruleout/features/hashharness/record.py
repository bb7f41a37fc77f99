"""Writing one record as another client would, with no rule of the protocol applied."""

import re
from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple

from ruleout.case import schema
from ruleout.casework import remote
from ruleout.command.arguments import Arg, parameters
from ruleout.command.paint import Paint
from ruleout.errors import BadInput, Conflict, NotFound
from ruleout.ledger import Draft, Store
from ruleout.ledger.hashes import is_hash
from ruleout.ledger.records import Json, check_string
from ruleout.ledger.schemas import with_types
from ruleout.project import Project, mask, store
from ruleout.text import clip, unknown

_TYPES = {
    "report": schema.REPORT,
    "hypothesis-event": schema.HYPOTHESIS_EVENT,
    "evidence": schema.EVIDENCE,
    "model-change": schema.MODEL_CHANGE,
}
_SCHEMA_ATTEMPTS = 5


class Recorded(NamedTuple):
    id: str  # the record's own name, where it has one, else the start of its text's hash
    type: str
    work_package_id: str
    text_sha256: str
    record_sha256: str


def _link(about: str) -> Arg:
    return Arg(about, metavar="HASH")


def record(
    project: Project,
    type: Annotated[str, Arg("What to write", choices=tuple(_TYPES))],
    *,
    work_package_id: Annotated[str, "The case"],
    title: Annotated[str, "What the record is, in a line"],
    text: Annotated[str, "Its content, which no other record in the store may have"],
    version: Annotated[int | None, "report: its number"] = None,
    step: Annotated[str | None, "report, model-change: the protocol's step"] = None,
    severity: Annotated[str | None, "report: what is at stake"] = None,
    event: Annotated[str | None, "hypothesis-event: such as created or status-changed"] = None,
    hypothesis_id: Annotated[str | None, "hypothesis-event: such as H2"] = None,
    event_seq: Annotated[int | None, "hypothesis-event: its number for that hypothesis"] = None,
    new_status: Annotated[str | None, "hypothesis-event: the status after a change"] = None,
    reason: Annotated[str | None, "hypothesis-event: evidence or preference"] = None,
    priority: Annotated[str | None, "hypothesis-event: the preference, such as Occam"] = None,
    rationale: Annotated[str | None, "hypothesis-event: why that preference applies"] = None,
    evidence_id: Annotated[str | None, "evidence: such as E3"] = None,
    source: Annotated[str | None, "evidence: such as production-db"] = None,
    reliability: Annotated[str | None, "evidence: such as direct or inferred"] = None,
    absence_sources: Annotated[str | None, "evidence: sources searched, of all, as N/M"] = None,
    verdict: Annotated[str | None, "evidence: what a search for an absence found"] = None,
    analysis_type: Annotated[str | None, "evidence: write-path or read-path"] = None,
    producer_identified: Annotated[bool, "evidence: the value's writer was found"] = False,
    computation_method: Annotated[str | None, "evidence: such as exact-local"] = None,
    residual: Annotated[str | None, "evidence: what is left unexplained, such as 2%"] = None,
    field_temporality: Annotated[str | None, "evidence: live, snapshot or scheduled"] = None,
    last_written: Annotated[str | None, "evidence: when the field was last written"] = None,
    model_id: Annotated[str | None, "model-change: such as M1"] = None,
    trigger: Annotated[str | None, "model-change: such as initial or deepening"] = None,
    solver_result: Annotated[str | None, "model-change: such as sat or timeout"] = None,
    acknowledgement: Annotated[str | None, "model-change: the user's consent to a skip"] = None,
    prev_report: Annotated[str | None, _link("report: the one before")] = None,
    prev_hyp: Annotated[str | None, _link("hypothesis-event: the last, or Report v1")] = None,
    cited_evidence: Annotated[Sequence[str], _link("hypothesis-event: evidence, as A,B")] = (),
    supersedes: Annotated[str | None, _link("hypothesis-event: the event that it voids")] = None,
    parent_hyp_event: Annotated[str | None, _link("evidence, model-change: its event")] = None,
    prev_model: Annotated[str | None, _link("model-change: the last, or Report v1")] = None,
) -> Recorded:
    """Write one raw record and print its text_sha256.

    A link takes either of its target's hashes. The record goes to the server at
    HASHHARNESS_HTTP_URL if that is set, else to the local store. What it states is declared:
    a raw record never counts as captured or solved.
    """
    arguments = locals()
    if type not in _TYPES:
        raise unknown("record type", type, _TYPES)
    if not work_package_id.strip() or mask(project, work_package_id) != work_package_id:
        raise BadInput("--work-package-id must name the case, and hold no secret.")
    check_string("--text", text)
    attributes, links = _sorted_out(project, type, arguments)
    draft = Draft(
        _TYPES[type], work_package_id, mask(project, title), mask(project, text), attributes, links
    )
    server = remote.server()
    if server:
        hashes = _send(server, draft)
    else:
        hashes = _append(store(project, create=not links), draft, project._writer)
    name = evidence_id or hypothesis_id or model_id
    return Recorded(mask(project, name or hashes[0][:12]), draft.type, work_package_id, *hashes)


def _sorted_out(project: Project, word: str, given: Json) -> tuple[Json, Json]:
    """The flags as attributes and links. Each flag's help starts with the types that take it."""
    optional = [each for each in parameters(record) if not each.required]
    allowed = [each for each in optional if word in each.arg.help.partition(":")[0].split(", ")]
    attributes: Json = {}
    links: Json = {}
    for each in optional:
        value, flag = given[each.name], f"--{each.public}"
        if value is False or value in (None, "", (), []):  # as from an unset shell variable
            continue
        if each not in allowed:
            flags = ", ".join(f"--{one.public}" for one in allowed)
            raise BadInput(f"{flag} does not apply to {word}, which takes {flags}.")
        link = re.sub("_(.)", lambda found: found[1].upper(), each.name)
        if link not in schema.TYPES[_TYPES[word]]["links"]:
            attributes[each.name] = mask(project, value) if isinstance(value, str) else value
        elif each.many:
            joined = value if isinstance(value, str) else ",".join(value)
            links[link] = [_hash(flag, one) for one in joined.replace(",", " ").split()]
        else:
            links[link] = _hash(flag, value)
    return attributes, links


def _hash(flag: str, given: str) -> str:
    if not is_hash(sha := given.strip().lower()):
        raise BadInput(
            f"{flag} takes the 64 hex digits that `ruleout record` printed, "
            f"not {clip(given, 80)!r}."
        )
    return sha


def _linked(draft: Draft, find: Callable[[str], str | None]) -> Draft:
    """The draft with each link as its target's record hash."""

    def target(link: str, sha: str) -> str:
        found = find(sha)
        if found is None:
            raise NotFound(f"{link} target not found: no record has the hash {sha}.")
        return found

    links = {
        link: target(link, value) if isinstance(value, str) else [target(link, v) for v in value]
        for link, value in draft.links.items()
    }
    return draft._replace(links=links)


def _append(ledger: Store, draft: Draft, writer: str | None) -> tuple[str, str]:
    def find(sha: str) -> str | None:
        found = ledger.by_text(sha) or ledger.by_record(sha)
        return found.record_sha256 if found else None

    draft = _linked(draft, find)
    ledger.ensure_types(schema.TYPES)
    written = ledger.append(draft, writer=writer)
    return written.text_sha256, written.record_sha256


def _send(server: remote.Server, draft: Draft) -> tuple[str, str]:
    def find(sha: str) -> str | None:
        found = server.find("get_item_by_hash", text_sha256=sha)
        found = found or server.find("get_item_by_record_sha256", record_sha256=sha)
        return found.get("record_sha256") if found else None

    draft = _linked(draft, find)
    _ensure_types(server)
    written = server.call("create_item", **draft._asdict())
    if not (is_hash(written.get("text_sha256")) and is_hash(written.get("record_sha256"))):
        raise server.strange()
    return written["text_sha256"], written["record_sha256"]


def _ensure_types(server: remote.Server) -> None:
    core = {kind: schema.TYPES[kind] for kind in schema.CORE_TYPES}
    for attempts_left in reversed(range(_SCHEMA_ATTEMPTS)):
        history = server.objects("versions", "get_schema_history")
        try:
            head = history[-1]["record_sha256"] if history else None
            current = history[-1]["payload"] if history else {"types": {}}
            wanted = with_types(current, core)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise server.strange() from None
        try:
            if wanted != current:
                server.call("set_schema", schema=wanted, expected_prev=head)
            return
        except Conflict:
            if not attempts_left:
                raise


def render(result: Recorded, paint: Paint) -> str:
    return result.text_sha256
