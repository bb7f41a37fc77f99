"""A schema's shape, and the links that it allows. No I/O."""

from collections.abc import Callable
from typing import Any

from ruleout.errors import BadInput, NotFound
from ruleout.ledger.hashes import is_hash, list_hash
from ruleout.ledger.records import Json


def check_schema(payload: Any) -> None:
    if not isinstance(payload, dict) or not isinstance(payload.get("types"), dict):
        raise BadInput("A schema must be an object with a 'types' mapping.")
    for kind, definition in payload["types"].items():
        if not isinstance(definition, dict):
            raise BadInput(f"Type {kind} must be an object.")
        rules = definition.get("links", {})
        if not isinstance(rules, dict):
            raise BadInput(f"The links of {kind} must be an object.")
        for name, rule in rules.items():
            _check_rule(f"{kind}.{name}", rule)
        if sum(bool(rule.get("chain_predecessor")) for rule in rules.values()) > 1:
            raise BadInput(f"Type {kind} may have at most one chain_predecessor link.")


def _check_rule(name: str, rule: Any) -> None:
    if not isinstance(rule, dict):
        raise BadInput(f"Link {name} must be an object.")
    if rule.get("kind") not in ("single", "many"):
        raise BadInput(f"Link {name} has unsupported kind {rule.get('kind')}: use single or many.")
    targets = rule.get("target_types")
    if not (isinstance(targets, list) and targets and all(t and type(t) is str for t in targets)):
        raise BadInput(f"Link {name} needs non-empty target_types, a list of type names.")
    if rule.get("chain_predecessor") and rule["kind"] != "single":
        raise BadInput(f"Link {name}: only kind=single can be a chain_predecessor.")


def rules_of(payload: Json, kind: str) -> Json:
    if kind not in payload["types"]:
        known = ", ".join(sorted(payload["types"])) or "none"
        raise BadInput(f"Type {kind} is not defined in schema. Its types: {known}.")
    rules: Json = payload["types"][kind].get("links", {})
    return rules


def predecessor(rules: Json) -> str | None:
    """The link that makes a type a chain, if it has one."""
    for name, rule in rules.items():
        if rule.get("chain_predecessor"):
            return name
    return None


def checked_links(
    kind: str, rules: Json, links: Any, type_of: Callable[[str], str | None]
) -> tuple[Json, list[str]]:
    """The links as they are stored, derived hashes included, and their targets in rule order."""
    if not isinstance(links, dict):
        raise BadInput("links must be an object.")
    if not links.keys() <= rules.keys():
        unknown = links.keys() - rules.keys()
        raise BadInput(
            f"Unknown link fields for {kind}: {', '.join(sorted(map(str, unknown)))}. "
            f"It has: {', '.join(sorted(rules)) or 'none'}."
        )
    stored: Json = {}
    referenced: list[str] = []
    for name in sorted(rules):
        rule = rules[name]
        if name not in links:
            if rule.get("required"):
                raise BadInput(f"Missing required link {name} for {kind}.")
            continue
        value, single = links[name], rule["kind"] == "single"
        if single:
            if not isinstance(value, str):
                raise BadInput(f"Link {name} must be a sha256 string.")
            targets, stored[name] = [value], value
        elif isinstance(value, list | tuple) and all(isinstance(each, str) for each in value):
            targets = stored[name] = list(value)
        else:
            raise BadInput(f"Link {name} must be a list of sha256 strings.")
        for target in targets if single else dict.fromkeys(targets):
            if (found := type_of(target)) not in rule["target_types"]:
                raise _wrong_target(name, rule["target_types"], target, found)
        if not single:
            stored[name + "Hash"] = list_hash(targets)
        referenced += targets
    return stored, referenced


def _wrong_target(name: str, allowed: list[str], target: str, found: str | None) -> BadInput:
    if found is not None:
        return BadInput(f"Link {name} expects [{', '.join(sorted(allowed))}] but got {found}.")
    if not is_hash(target):
        return BadInput(f"Link {name} holds an invalid sha256: {target[:80]!a}.")
    return NotFound(f"Link {name} target not found: no record has record_sha256={target}.")


def supplied(rules: Json, stored: Json) -> Json:
    """Stored links without the hashes that the store derived."""
    derived = {name + "Hash" for name, rule in rules.items() if rule["kind"] == "many"}
    return {name: value for name, value in stored.items() if name in rules or name not in derived}


def targets_of(links: Json) -> list[str]:
    """Whatever looks like a link's target, for when no rule says."""
    derived = {name + "Hash" for name, value in links.items() if isinstance(value, list)}
    values = (links[name] for name in sorted(links.keys() - derived))
    return [t for v in values for t in (v if isinstance(v, list) else [v]) if is_hash(t)]


def with_types(payload: Json, types: Json) -> Json:
    """The schema plus any of these types, links and link targets that it lacks."""
    merged = dict(payload["types"])
    for kind, wanted in types.items():
        if kind not in merged:
            merged[kind] = wanted
            continue
        rules = dict(merged[kind].get("links", {}))
        for name, rule in wanted.get("links", {}).items():
            have = rules.setdefault(name, rule)
            if more := [t for t in rule["target_types"] if t not in have["target_types"]]:
                rules[name] = {**have, "target_types": [*have["target_types"], *more]}
        if rules:
            merged[kind] = {**merged[kind], "links": rules}
    return {**payload, "types": merged}
