"""A hypothesis's change: taken from flags and files, put on record, and got back to run again.

The record holds the change masked. It lacks a patch that masking would alter, and the lines that
git would not publish. So the whole of it is also kept beside the store, under its digest.
"""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, cast

from ruleout import limits
from ruleout.calls import Call, call
from ruleout.case.payloads.proofs import SwitchDetails, SwitchFacts
from ruleout.case.proofs.experiments import switch_of
from ruleout.case.state import State
from ruleout.errors import BadInput, Refused
from ruleout.files import write_atomically
from ruleout.ledger.hashes import canonical, sha256
from ruleout.project import Project, mask, state_folder, trust
from ruleout.shell.commands import is_only_words
from ruleout.text import clip, printable
from ruleout.worktree import filtered, repository
from ruleout.worktree.patches import Patch
from ruleout.worktree.tree import Tree


class Taken(NamedTuple):
    """A change that is not on record yet."""

    change: SwitchDetails
    kinds: Sequence[str]
    includes: Sequence[str] = ()
    private: Sequence[str] = ()  # files of the patch that the record may neither hold nor name
    diff: Patch | None = None  # of a culprit, to be shown
    today: str = ""


def patch_of(change: SwitchDetails) -> Patch:
    return Patch.parse(change["patch"]) if change.get("patch") else Patch()


def from_words(
    env: Sequence[str], unset: Sequence[str], args: str | None, do: str | None, undo: str | None
) -> SwitchDetails:
    """The part of a change that switches no file."""
    if bool(do and do.strip()) != bool(undo and undo.strip()):
        raise BadInput("--do and --undo go together: one makes the change, one takes it back.")
    for pair in env:
        if "=" not in pair[1:] or pair[0] == "=" or "\0" in pair:
            raise BadInput(f"--env takes NAME=VALUE, not {clip(pair, 60)!r}.")
    for name in unset:
        if name not in os.environ:
            raise BadInput(f"{clip(name, 60)} is not set, so --unset would change nothing.")
    if args and not is_only_words(args):
        raise BadInput(
            "--args takes words for the probe, and with ; & | < or > it would be another probe."
            " Quote that character, or make the change with --do and --undo."
        )
    change: SwitchDetails = {}
    if env:
        change["env"] = {name: value for name, _, value in (pair.partition("=") for pair in env)}
    if unset:
        change["unset"] = sorted(unset)
    if args and args.strip():
        change["args"] = args
    if do and undo:
        change["do"], change["undo"] = do, undo
    return change


def for_the_record(
    project: Project, tree: Tree, baseline: str | None, taken: Taken
) -> tuple[SwitchFacts, SwitchDetails]:
    """Keep the change whole beside the store, trust it, and give what the ledger may hold."""
    change, given = taken.change, patch_of(taken.change)
    patch = given.only(hunk for hunk in given.hunks if hunk.path not in taken.private)
    in_git, public, lines = _publishable(project, tree, patch)
    shown = _masked(project, change)
    if lines:
        shown["patch"] = lines
    else:
        shown.pop("patch", None)
    digest = _digest(change, "" if shown == change else _salt(project))
    write_atomically(_file(project, digest), json.dumps(change).encode(), mode=0o600)
    trust.grant(project, [f"change {digest}"])
    facts: SwitchFacts = {"digest": digest, "kinds": list(taken.kinds)}
    if patch:
        facts["paths"] = list(map(printable, patch.paths))
    if taken.includes:
        facts["includes"] = list(taken.includes)
    is_whole = shown == change
    if in_git and baseline:
        hidden = patch.only(hunk for hunk in patch.hunks if hunk.path in in_git)
        versions = filtered.named(tree, baseline, hidden)
        facts["in_git"] = {printable(path): pair for path, pair in versions.items()}
        is_whole = patch == given and {"patch": "", **shown} == {**change, "patch": public.text}
    if not is_whole:
        facts["withheld"] = True
    if taken.today:
        facts["today"] = taken.today
    if "revert" in change:
        shown["subject"] = mask(
            project, clip(repository.subject_of(tree.root, change["revert"]), 200)
        )
    if taken.diff and (lines := _publishable(project, tree, taken.diff)[2]):
        shown["diff"] = printable(lines)
    return facts, shown


def _publishable(project: Project, tree: Tree, patch: Patch) -> tuple[set[str], Patch, str]:
    """The files whose lines are left to git, the rest of the patch, and what of that may go out."""
    in_git = filtered.among(tree.root, patch.paths) if patch else set()
    public = patch.only(hunk for hunk in patch.hunks if hunk.path not in in_git)
    lines = public.only(h for h in public.hunks if len(h.text) <= limits.RECORDED_PATCH_BYTES)
    return in_git, public, lines.text if lines and _is_fit_to_share(project, tree, lines) else ""


def _masked(project: Project, change: SwitchDetails) -> SwitchDetails:
    shown = {
        key: mask(project, printable(value))
        for key, value in change.items()
        if isinstance(value, str) and key != "patch"
    }
    masked = cast(SwitchDetails, {**change, **shown})
    if "env" in change:
        pairs = (mask(project, printable(f"{k}={v}")) for k, v in change["env"].items())
        masked["env"] = {name: value for name, _, value in (p.partition("=") for p in pairs)}
    return masked


def _is_fit_to_share(project: Project, tree: Tree, patch: Patch) -> bool:
    """A binary part is encoded, so it is the file itself that is searched for secrets."""
    if len(patch.text) > limits.RECORDED_PATCH_BYTES:
        return False
    now = tree.snapshot() if patch.binary else ""
    contents = (tree.read(now, path) for path in patch.binary)
    texts = [patch.text, *(data.decode("latin-1") for data in contents if data)]
    return all(mask(project, text) == text for text in texts)


def _digest(change: SwitchDetails, salt: str) -> str:
    if "file_digest" in change:  # the lines are private, so a guess at them must not be testable
        change = cast(SwitchDetails, {k: v for k, v in change.items() if k != "taken_out"})
    return sha256(canonical([json.dumps(change, sort_keys=True), salt]))[:24]


def _salt(project: Project) -> str:
    """With none, the digest on record would let anyone test guesses at a masked password."""
    file = _file(project, "salt")
    if not os.path.exists(file):
        write_atomically(file, os.urandom(16).hex().encode(), mode=0o600, once=True)
    with open(file, encoding="ascii") as opened:
        return opened.read()


def _file(project: Project, name: str) -> str:
    return os.path.join(state_folder(project, create=True), "changes", name)


def erase(project: Project, digest: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_file(project, os.path.basename(digest)))


def on_record(state: State, name: str) -> SwitchDetails | None:
    """The change as the ledger holds it, if that is all of it."""
    entry, facts = state.hypotheses[name].switch, switch_of(state, name)
    if entry is None or facts is None:
        return None
    change = cast(SwitchDetails, dict(entry.details))
    change.pop("subject", None)
    change.pop("diff", None)
    return change if _digest(change, "") == facts["digest"] else None


def patch_on_record(state: State, name: str) -> Patch | None:
    """The lines that the ledger holds, if those are all but the ones that are left to git."""
    entry, facts = state.hypotheses[name].switch, switch_of(state, name)
    if entry and facts and "in_git" in facts:
        is_lacking = facts.get("withheld") or entry.record.text is None
        return None if is_lacking else patch_of(cast(SwitchDetails, entry.details))
    change = on_record(state, name)
    return None if change is None else patch_of(change)


def whole(project: Project, state: State, name: str) -> SwitchDetails | None:
    """The change, from the record or else from the copy beside the store."""
    facts = switch_of(state, name)
    if (change := on_record(state, name)) is not None or facts is None:
        return change
    return kept(project, facts["digest"])


def kept(project: Project, digest: str) -> SwitchDetails | None:
    """The copy beside the store."""
    file = os.path.join(state_folder(project), "changes", os.path.basename(digest))
    if not os.path.isfile(file):
        return None
    with open(file, encoding="utf-8") as opened:
        found: SwitchDetails = json.load(opened)
    return found if digest in (_digest(found, _salt(project)), _digest(found, "")) else None


def to_run(project: Project, state: State, name: str, allowed: bool, retry: Call) -> SwitchDetails:
    """The change of a known name, if it is trusted: a patch or a variable can run anything."""
    facts, change = switch_of(state, name), whole(project, state, name)
    if facts is None or change is None:
        why = "has no change yet" if facts is None else "has a change that is not whole on record"
        raise BadInput(f"{name} {why}. Give it one.", remedy=call("try", name, edits=True))
    token = f"change {facts['digest']}"
    if allowed:
        trust.grant(project, [token])
    elif not trust.is_trusted(project, token):
        message = f"the change of {name} was recorded elsewhere. Read it first: ruleout show {name}"
        raise Refused(message, code="untrusted", remedy=retry.plus(trust=True))
    return change


def edits_taken(project: Project, state: State, but: str = "") -> Mapping[str, Patch]:
    """Each name's edits, in the order in which they were taken."""
    owners = [
        (h.switch.position, h.name)
        for h in state.hypotheses.values()
        if h.switch and h.name != but and "edits" in h.switch.facts["switch"]["kinds"]
    ]
    changes = ((name, whole(project, state, name)) for _, name in sorted(owners))
    return {name: patch_of(change) for name, change in changes if change}
