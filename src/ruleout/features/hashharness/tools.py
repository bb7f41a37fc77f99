"""hashharness's 17 tools. Each function's name, docstring and signature are what a client lists."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any

from ruleout.command.arguments import Arg
from ruleout.errors import BadInput, NotFound
from ruleout.ledger import Draft, Record, Store
from ruleout.ledger.search import search
from ruleout.ledger.verification import check_chain, check_package
from ruleout.project import Project, store
from ruleout.text import clip, listed

Json = dict[str, Any]
MOST_PACKAGES = 10_000
_ITEM_KEYS = (
    *("type", "work_package_id", "title", "text", "attributes", "links", "created_at"),
    *("text_sha256", "meta_sha256", "links_sha256", "record_sha256"),
    *("schema_sha256", "schema_binding_sha256"),
)
_TIP_KEYS = ("type", "title", "text_sha256", "record_sha256", "created_at")
_SHAPES = ("minimal", "full")
_store = partial(store, create=True)


Tool = Callable[..., Json]
# Each tool with its kind: read, slow (it reads without bound), write, or append to one package.
LANES: dict[Tool, str] = {}


def _tool(lane: str) -> Callable[[Tool], Tool]:
    def register(function: Tool) -> Tool:
        LANES[function] = lane
        return function

    return register


Package = Annotated[str, "The work package"]
Packages = Annotated[Sequence[str] | None, f"Up to {MOST_PACKAGES} work packages"]
Type = Annotated[str, "A type from the schema"]
OnlyType = Annotated[str | None, "Keep only this type"]
TextHash = Annotated[str, "SHA-256 of the item's text"]
Fields = Annotated[Sequence[str] | None, "The item keys to keep"]
Where = Annotated[Json | None, "Attributes that must be present, with these values"]
Summary = Annotated[bool, "Count the errors instead of listing every item"]
Shape = Annotated[str, Arg("The two hashes, or the whole item", flag="return", choices=_SHAPES)]


@_tool("write")
def set_schema(
    project: Project,
    *,
    schema: Annotated[
        Json,
        "{types: {TYPE: {links: {NAME: {kind: single|many, target_types, required?, "
        "chain_predecessor?}}}}}",
    ],
    expected_prev: Annotated[str | None, "The newest version's hash; omit for the first"] = None,
) -> Json:
    """Append a version of the schema, which declares the types and their links."""
    return _store(project).set_schema(schema, expected_prev)


@_tool("read")
def get_schema(
    project: Project, *, at: Annotated[str | None, "A version's hash; default the newest"] = None
) -> Json:
    """Read the schema."""
    if at is None:
        return _store(project).schema()
    payload: Json = get_schema_version(project, record_sha256=at)["payload"]
    return payload


@_tool("read")
def get_schema_history(project: Project) -> Json:
    """List every version of the schema with its hash, oldest first."""
    return {"versions": _store(project).schema_history()}


@_tool("read")
def get_schema_version(
    project: Project, *, record_sha256: Annotated[str, "The version's hash"]
) -> Json:
    """Read one version of the schema."""
    version = _store(project).schema_version(record_sha256)
    if version is None:
        raise NotFound(f"Schema version not found: {clip(record_sha256, 80)}")
    return version


@_tool("append")
def create_item(
    project: Project,
    *,
    type: Type,
    work_package_id: Package,
    title: Annotated[str, "A short label"],
    text: Annotated[str, "The content; no two items in the store may have the same"],
    attributes: Annotated[Json | None, "Any JSON"] = None,
    links: Annotated[Json | None, "Link name to a record_sha256, or to a list of them"] = None,
    shape: Shape = "minimal",
) -> Json:
    """Append one item, which can never be changed. A chain type must link to its current head."""
    draft = Draft(type, work_package_id, title, text, attributes or {}, links or {})
    return _append(project, draft, shape)


@_tool("append")
def submit_report_and_finish(
    project: Project,
    *,
    work_package_id: Package,
    report: Annotated[Json, "The TaskReport: {text, title?, attributes?, links?}"],
    status: Annotated[Json, "The TaskStatus, likewise; its proof link is set for you"],
    shape: Shape = "minimal",
) -> Json:
    """Append a TaskReport and the TaskStatus that it proves: both, or neither."""
    first = _part("report", work_package_id, report)
    second = _part("status", work_package_id, status)
    if "proof" in second.links:
        raise BadInput("status.links.proof is server-managed. Leave it out.")
    with _store(project).transaction(work_package_id):
        proof = _append(project, first, shape)
        second = second._replace(links=second.links | {"proof": proof["record_sha256"]})
        return {"report": proof, "status": _append(project, second, shape)}


@_tool("slow")
def find_items(
    project: Project,
    *,
    query: Annotated[str, "A substring, in any case; empty matches everything"] = "",
    type: OnlyType = None,
    field: Annotated[
        str, Arg("Where to look; default text", choices=("text", "title", "work_package_id", "all"))
    ] = "text",
    regex: Annotated[bool, "Read the query as an RE2 pattern"] = False,
    limit: Annotated[int, "The most items to return; default 20"] = 20,
    attributes: Where = None,
    fields: Fields = None,
) -> Json:
    """Search the store. Items come in the order of their text hashes."""
    found = search(_store(project), query, field, regex, type or None, attributes, limit)
    return {"items": [_projected(record, fields) for record in found]}


@_tool("read")
def get_item_by_hash(project: Project, *, text_sha256: TextHash) -> Json:
    """Read an item by the hash of its text."""
    return _by_text(_store(project), text_sha256).item()


@_tool("read")
def get_item_by_record_sha256(
    project: Project, *, record_sha256: Annotated[str, "The hash that links hold"]
) -> Json:
    """Read an item by its record hash."""
    record = _store(project).by_record(record_sha256)
    if record is None:
        raise NotFound(f"Item not found: record_sha256={clip(record_sha256, 80)}")
    return record.item()


@_tool("slow")
def get_work_package(project: Project, *, work_package_id: Package, type: OnlyType = None) -> Json:
    """Read a work package's items, in the order written."""
    records = _store(project).records(work_package_id)
    items = [record.item() for record in records if not type or record.type == type]
    return {
        "work_package_id": work_package_id,
        "type_filter": type,
        "items": items,
        "item_count": len(items),
    }


@_tool("read")
def find_tip(
    project: Project,
    *,
    work_package_id: Package,
    type: Type,
    fields: Fields = None,
    where_attributes: Where = None,
) -> Json:
    """Read the head of a chain, or the last item of a type that has no chain."""
    tip = _store(project).head(work_package_id, type)
    chain = f"{clip(type, 80)} in {clip(work_package_id, 200)}"
    if tip is None:
        raise NotFound(f"No items found for {chain}.")
    if not tip.has(where_attributes):
        raise NotFound(f"The tip of {chain} does not match where_attributes.")
    return _projected(tip, _TIP_KEYS if fields is None else fields)


@_tool("slow")
def find_tips_bulk(
    project: Project,
    *,
    work_package_ids: Packages,
    type: Type,
    fields: Fields = None,
    where_attributes: Where = None,
) -> Json:
    """Read the tip of each of these work packages; null where there is none that matches."""
    tips = _tips(project, type, work_package_ids, fields, where_attributes)
    return {"tips": {name: tips.get(name) for name in work_package_ids or ()}}


@_tool("slow")
def find_tips_where(
    project: Project,
    *,
    type: Type,
    where_attributes: Where,
    work_package_ids: Packages = None,
    fields: Fields = None,
) -> Json:
    """Find the work packages whose tip has these attributes."""
    if not where_attributes:
        raise BadInput("where_attributes must be a non-empty object.")
    return {"tips": _tips(project, type, work_package_ids, fields, where_attributes)}


@_tool("slow")
def list_work_packages(
    project: Project, *, prefix: Annotated[str, "Keep the ids that start so"] = ""
) -> Json:
    """List the work packages' ids, sorted."""
    return {"work_package_ids": _store(project).packages(prefix)}


@_tool("slow")
def verify_work_package(
    project: Project,
    *,
    work_package_id: Annotated[str | None, "One work package"] = None,
    work_package_ids: Packages = None,
    summary: Summary = False,
) -> Json:
    """Verify every item of a work package, or of several, and that none is missing."""

    def verified(name: str) -> Json:
        checks = check_package(_store(project), name)
        return {"work_package_id": name, **_verdict(checks, summary)}

    if work_package_ids is not None:
        _check_count(work_package_ids)
        results = {name: verified(name) for name in dict.fromkeys(work_package_ids)}
        ok = all(result["ok"] for result in results.values())
        return {"ok": ok, "checked_work_packages": len(results), "results": results}
    if work_package_id is None:
        raise BadInput("Give work_package_id or work_package_ids.")
    return verified(work_package_id)


@_tool("slow")
def verify_chain(project: Project, *, text_sha256: TextHash, summary: Summary = False) -> Json:
    """Verify an item and everything that it links to, at any depth."""
    checks = check_chain(_store(project), text_sha256)
    return {"root_text_sha256": text_sha256, **_verdict(checks, summary)}


@_tool("slow")
def query_chain(project: Project, *, text_sha256: TextHash) -> Json:
    """Read an item and everything that it links to, at any depth."""
    ledger, items = _store(project), []
    with ledger.snapshot():
        for sha, record in ledger.reached_from(_by_text(ledger, text_sha256)):
            if record is None:
                raise NotFound(f"Item not found: record_sha256={sha}")
            items.append(record.item())
    return {"root_text_sha256": text_sha256, "items": items, "item_count": len(items)}


def refuse_timestamp(given: Mapping[str, Any]) -> None:
    if "created_at" in given:
        raise BadInput("created_at is server-stamped. Leave it out.")


def _append(project: Project, draft: Draft, shape: str) -> Json:
    if shape not in _SHAPES:
        raise BadInput("return must be one of: minimal, full.")
    if "ruleout" in draft.attributes:
        raise BadInput(
            "The attribute ruleout is reserved: it marks what ruleout itself captured or solved. "
            "Use another name."
        )
    record = _store(project).append(draft, writer=project._writer)
    if shape == "full":
        return record.item()
    return {"text_sha256": record.text_sha256, "record_sha256": record.record_sha256}


def _part(name: str, package: str, given: Json) -> Draft:
    refuse_timestamp(given)
    if not isinstance(given.get("text"), str):
        raise BadInput(f"{name}.text is required, and must be a string.")
    for key in ("attributes", "links"):
        if not isinstance(given.get(key), dict | None):
            raise BadInput(f"{name}.{key} must be an object.")
    title = "" if given.get("title") is None else given["title"]
    attributes, links = given.get("attributes") or {}, given.get("links") or {}
    return Draft(f"Task{name.title()}", package, title, given["text"], attributes, links)


def _projected(record: Record, fields: Sequence[str] | None) -> Json:
    item = record.item()
    if fields is None:
        return item
    if unknown := sorted(set(fields).difference(_ITEM_KEYS)):
        names = clip(listed(unknown), 200)
        raise BadInput(f"Unknown item fields: {names}. Valid: {', '.join(_ITEM_KEYS)}.")
    return {key: item.get(key) for key in fields}


def _check_count(packages: Sequence[str] | None) -> None:
    if packages and len(packages) > MOST_PACKAGES:
        raise BadInput(f"work_package_ids exceeds maximum of {MOST_PACKAGES}. Ask in parts.")


def _tips(
    project: Project,
    kind: str,
    packages: Sequence[str] | None,
    fields: Sequence[str] | None,
    wanted: Json | None,
) -> Json:
    _check_count(packages)
    tips = _store(project).tips(kind, packages)
    return {name: _projected(tip, fields) for name, tip in tips.items() if tip.has(wanted)}


def _by_text(ledger: Store, sha: str) -> Record:
    record = ledger.by_text(sha)
    if record is None:
        raise NotFound(f"Item not found: sha256={clip(sha, 80)}")
    return record


def _verdict(checks: list[Json], summary: bool) -> Json:
    errors = sum(len(check["errors"]) for check in checks)
    detail = {"errors_count": errors} if summary else {"items": checks}
    return {"ok": not errors, "checked_items": len(checks), **detail}
