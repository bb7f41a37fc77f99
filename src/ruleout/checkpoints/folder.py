"""The `.praescientia` folder: views of the ledger, brought up to date after each write."""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from ruleout.checkpoints.chain import Chain, by_id, chains, resolve
from ruleout.checkpoints.documents import document
from ruleout.checkpoints.records import PACKAGE_PREFIX
from ruleout.checkpoints.tree import Checkpoint, Json, Taint
from ruleout.errors import Unavailable
from ruleout.files import write_file
from ruleout.ledger.records import MANGLED, object_in
from ruleout.project import Project, copies, root
from ruleout.worktree.git import is_committed

FOLDER = ".praescientia"
_MARK = "ruleout/1"
_LOG_END = "\n]\n"


def folder_of(project: Project) -> str:
    return os.path.join(root(project), FOLDER)


def refresh(project: Project, chain: Chain, changed: Sequence[str] = ()) -> str | None:
    """Show the chain's new records, and these checkpoints again. A failure is only a warning."""
    folder = folder_of(project)
    copies.keep(project, PACKAGE_PREFIX + chain.name)
    try:
        # The lock keeps a slow writer from putting an old view over a newer one.
        with chain.locked():
            return _refresh(folder, chain, changed)
    except OSError as error:
        return f"Recorded, but the views in {folder} are stale: {error.strerror}."
    except Unavailable as error:
        return f"Recorded, but the views are stale: {error.message}"


def has_shown(project: Project, name: str) -> bool:
    """Whether this very worktree last wrote to that chain. Committed views may be anybody's."""
    index = f"{folder_of(project)}/chain.json"
    return _load(index).get("chain") == name and not is_committed(index)


def rewrite_log(project: Project, chain: Chain) -> None:
    """After a redaction, which changes an entry that is already there."""
    folder = folder_of(project)
    if os.path.exists(f"{folder}/taint_log.json") and _read_index(folder) is not None:
        os.unlink(f"{folder}/taint_log.json")
        refresh(project, chain)


def _refresh(folder: str, chain: Chain, changed: Sequence[str]) -> str | None:
    shown = _read_index(folder)
    warning = None
    if shown is None:
        _set_aside(folder)
    if shown is None or not _catch_up(folder, chain, changed, shown):
        every = chains(chain.store)
        shown = {each.name: _heads(each) for each in every}
        for each in every:
            _write_checkpoints(folder, each, each.checkpoints())
        _write_log(folder, every)
        warning = _strangers(folder, chain)
    index = {"format": _MARK, "chain": chain.name, **_heads(chain), "chains": shown}
    write_file(f"{folder}/chain.json", json.dumps(index, indent=2) + "\n")
    return warning


def _catch_up(folder: str, chain: Chain, changed: Sequence[str], shown: Json) -> bool:
    """Add what the chain has gained since `shown`. False if the views must be made afresh."""
    before, now = shown.get(chain.name, {"count": 0, "taints": 0}), _heads(chain)
    added, tainted = now["count"] - before["count"], now["taints"] - before["taints"]
    log = f"{folder}/taint_log.json"
    if min(added, tainted) < 0 or not (
        os.path.isdir(f"{folder}/checkpoints") and os.path.exists(log)
    ):
        return False
    taints = chain.taints(last=tainted)
    logged = sum(heads["taints"] for heads in shown.values())
    if taints and not _extend_log(log, logged, [(chain.name, taint) for taint in taints]):
        return False
    stale = {checkpoint.id: checkpoint for checkpoint in chain.last(added)}
    for one in {*changed, *(one for taint in taints for one in taint.ids)} - stale.keys():
        stale[one] = resolve(chain.store, one)
    _write_checkpoints(folder, chain, list(stale.values()))
    shown[chain.name] = now
    return True


def _heads(chain: Chain) -> Json:
    summary = chain.summary()
    return {
        "head": summary.newest,
        "valid_head": summary.valid,
        "count": summary.checkpoints,
        "taints": summary.taints,
    }


def _read_index(folder: str) -> Json | None:
    """Each chain's heads as the views show them, if it was ruleout that wrote `chain.json`."""
    index = _load(f"{folder}/chain.json")
    with suppress(*MANGLED):
        shown: Json = index["chains"]
        counts = (heads[key] for heads in shown.values() for key in ("count", "taints"))
        if index["format"] == _MARK and all(type(count) is int for count in counts):
            return shown
    return None


def _load(path: str) -> Json:
    with suppress(OSError), open(path, "rb") as file:
        return object_in(file.read()) or {}
    return {}


def _set_aside(folder: str) -> None:
    """Another program's files are not views, so they are kept under another name."""
    for name in ("chain.json", "taint_log.json"):
        spare = f"{folder}/{name}.orig"
        while os.path.exists(spare):
            spare += ".orig"
        if os.path.exists(f"{folder}/{name}"):
            os.rename(f"{folder}/{name}", spare)


def _strangers(folder: str, chain: Chain) -> str | None:
    names = os.listdir(f"{folder}/checkpoints") if os.path.isdir(f"{folder}/checkpoints") else []
    ids = (name[:-5] for name in names if name.endswith(".json") and name.isprintable())
    if any(one.startswith("cp_") and by_id(chain.store, one) is None for one in ids):
        return f"{FOLDER} holds checkpoints that the ledger lacks. Run: ruleout import {FOLDER}"
    return None


def _write_checkpoints(folder: str, chain: Chain, checkpoints: Sequence[Checkpoint]) -> None:
    taints = chain.taints_of(checkpoints)
    for one in checkpoints:
        text = json.dumps(document(one, taints.get(one.id)), indent=2)
        write_file(f"{folder}/checkpoints/{one.id}.json", text + "\n")


def _extend_log(path: str, logged: int, taints: list[tuple[str, Taint]]) -> bool:
    """Write in place, so that a taint does not cost more for each earlier one.

    False if the log does not end as it should, as after a crash or an edit.
    """
    ending = ((f'"entry": {logged}}}' if logged else "[\n") + _LOG_END).encode()
    with open(path, "r+b") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - len(ending)))
        if file.read() != ending:
            return False
        file.seek(size - len(_LOG_END))
        comma = ",\n" if logged else ""
        file.write(f"{comma}{_entries(taints, logged + 1)}{_LOG_END}".encode())
    return True


def _write_log(folder: str, all_chains: list[Chain]) -> None:
    every = [(chain.name, taint) for chain in all_chains for taint in chain.taints()]
    every.sort(key=lambda pair: pair[1].timestamp)
    write_file(f"{folder}/taint_log.json", f"[\n{_entries(every, 1)}{_LOG_END}")


def _entries(taints: Iterable[tuple[str, Taint]], first: int) -> str:
    return ",\n".join(
        json.dumps(
            {
                "timestamp": taint.timestamp,
                "chain": chain,
                "reason": taint.reason,
                "tainted": taint.ids,
                "entry": number,
            }
        )
        for number, (chain, taint) in enumerate(taints, first)
    )
