"""An Alloy instance as lines that a person can read. A trace shows only what each step changed."""

import re
from collections import Counter
from xml.etree import ElementTree

from ruleout.text import listed, printable

_MOST_TUPLES = 24


def describe(xml: str) -> list[str]:
    """The XML is read since Alloy's JSON leaves tuples out."""
    states = ElementTree.fromstring(_well_formed(xml)).findall("instance")
    atoms = {atom.attrib["label"] for state in states for atom in state.iter("atom")}
    names = _short_names(atoms)
    fixed = _relations(states[0], names, varying=False)
    lines = [f"{name} = {value}" for name, value in fixed.items()]
    steps = [_relations(state, names, varying=True) for state in states]
    if not steps[0]:
        return lines or ["(no atoms)"]
    before: dict[str, str] = {}
    for number, step in enumerate(steps):
        changed = [f"{name} = {value}" for name, value in step.items() if before.get(name) != value]
        lines.append(f"step {number}: {'; '.join(changed) or 'no change'}")
        before = step
    back = len(states) - int(states[0].get("looplength", 1))
    lines.append(
        "then nothing changes" if back == len(states) - 1 else f"then back to step {back}, for ever"
    )
    return lines


def _well_formed(xml: str) -> str:
    """Alloy escapes control characters and the halves of surrogate pairs, which XML forbids."""

    def spelled(found: re.Match[str]) -> str:
        units = bytes.fromhex("".join(re.findall(r"x(\w{4});", found[0])))
        return re.sub("[\ufffe\uffff]", "?", printable(units.decode("utf-16-be", "replace")))

    return re.sub(r"(?:&#x(?:00[01].|d[89a-f]..|fff[ef]);)+", spelled, xml, flags=re.I)


def _short_names(atoms: set[str]) -> dict[str, str]:
    """`Job$0` is `Job` where there is no other job."""
    stems = {atom: atom if atom[0] == '"' else atom.partition("$")[0] for atom in atoms}
    counts = Counter(stems.values())
    return {atom: stem if counts[stem] == 1 else atom for atom, stem in stems.items()}


def _relations(
    state: ElementTree.Element, names: dict[str, str], *, varying: bool
) -> dict[str, str]:
    owners = {sig.get("ID"): sig for sig in state.iter("sig")}
    found = {}
    for relation in state:
        if relation.get("builtin") or relation.get("meta") or bool(relation.get("var")) != varying:
            continue
        label = _label(relation)
        owner = owners.get(relation.get("parentID"), relation)
        if relation.get("private") and "/" in _label(owner):
            continue  # the workings of a library module
        rows = [[names[a.attrib["label"]] for a in row] for row in relation.findall("tuple")]
        if relation.tag == "sig":
            rows = [[names[atom.attrib["label"]]] for atom in relation.findall("atom")]
            if not varying and ("/" in label or (relation.get("one") and rows == [[label]])):
                continue
            if not varying and not rows and relation.get("abstract"):
                continue
        elif relation.tag == "field":
            label = f"{_label(owner)}.{label}"
            if owner.get("one"):
                rows = [row[1:] for row in rows]
        found[label] = listed(("->".join(row) for row in rows), _MOST_TUPLES) or "none"
    return found


def _label(element: ElementTree.Element) -> str:
    return element.attrib["label"].removeprefix("this/")
