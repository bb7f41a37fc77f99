"""The cases under `investigations/`, read from their files alone. The store is never opened."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ruleout.case.replay import replay
from ruleout.case.state import State
from ruleout.casework import sealing
from ruleout.casework.rechecking.plans import files_of, fix_of
from ruleout.casework.rejudging import rejudge
from ruleout.casework.views import view_faults, views_in
from ruleout.errors import BadInput, Damage, NotFound
from ruleout.ledger.records import MANGLED
from ruleout.ledger.signing.bundles import Bundle
from ruleout.probes.switching import repository
from ruleout.project import Project, case_folder, root, shown
from ruleout.reports.stamps import states_a_cause
from ruleout.text import clip, suggestion

_TOP = "investigations"


class Committed(NamedTuple):
    name: str
    faults: list[str]
    state: State | None = None  # unless the bundle itself fails
    key: str | None = None


def chosen(project: Project, names: Sequence[str], since: str | None) -> list[str]:
    """The folders of these cases, or of all. With `since`, only those touched since then."""
    top = os.path.join(root(project), _TOP)
    every = sorted(os.listdir(top)) if os.path.isdir(top) else []
    known = [name for name in every if _is_a_case(os.path.join(top, name))]
    folders = [_named(project, name, known) for name in names]
    folders = list(dict.fromkeys(folders)) or [os.path.join(top, name) for name in known]
    if since is None:
        return folders
    paths = _changed(root(project), since)
    touched = {path.split("/")[1] for path in paths if path.startswith(f"{_TOP}/")}
    return [f for f in folders if os.path.basename(f) in touched or paths & _fixed(project, f)]


def _is_a_case(folder: str) -> bool:
    """Deleting the bundle must not be a way to get a report past the check."""
    is_sealed = any(os.path.exists(os.path.join(folder, name)) for name in sealing.FILES)
    return is_sealed or any(map(states_a_cause, views_in(folder).values()))


def _named(project: Project, name: str, known: list[str]) -> str:
    folder = case_folder(project, name.removeprefix(f"{_TOP}/").removesuffix("/"))
    if os.path.basename(folder) not in known:
        raise NotFound(
            f"no case {clip(name, 80)!r} is sealed under {_TOP}/. {suggestion(name, known)}"
        )
    return folder


def _changed(top: str, since: str) -> set[str]:
    commit = repository.commit_of(top, since) if since.strip() else None
    if commit is None:
        raise NotFound(
            f"git knows no commit {clip(since, 80)!r}. In a shallow clone, fetch it first:"
            " git fetch --depth=1 origin COMMIT"
        )
    return repository.changed_since(top, commit)


def _fixed(project: Project, folder: str) -> set[str]:
    """The files of a case's fix. To edit one of them is to touch the case."""
    with suppress(BadInput, Damage, *MANGLED):
        bundle = _bundle(project, folder)
        with bundle.store:
            state = replay(bundle.seal.case, bundle.store.records(bundle.seal.case))
        return set(files_of(state, fix_of(state)))
    return set()


def holds_our_folder(project: Project) -> bool:
    """Whether git tracks a file in `.ruleout`. A commit could bring a key and a list to trust."""
    with suppress(BadInput):  # outside git
        paths = repository.working_paths(root(project)).items()
        return any(tracked and path.split("/")[0].lower() == ".ruleout" for path, tracked in paths)
    return False


def verified(project: Project, folder: str) -> Committed:
    """The case with all that `verify` would find wrong with its files."""
    try:
        bundle = _bundle(project, folder)
    except Damage as error:
        return Committed(os.path.basename(folder), [error.message])
    name, key = bundle.seal.case, str(bundle.seal.key)
    with bundle.store:
        _, failures = rejudge(bundle.store, name)
        if failures:
            return Committed(name, failures, key=key)
        state = replay(name, bundle.store.records(name))
    return Committed(name, view_faults(project, folder, state, bundle.seal.size), state, key)


def _bundle(project: Project, folder: str) -> Bundle:
    seal, file = (os.path.join(folder, name) for name in sealing.FILES)
    if not os.path.isfile(file):
        raise Damage(f"{shown(project, file)} is missing. Commit it, or restore it from git.")
    if os.path.exists(seal):
        name = sealing.open_seal(project, seal).case
    else:
        found, loaded = sealing.open_bundle(project, file)
        loaded.close()
        name = found.case
    is_at_home = case_folder(project, name) == folder
    if not (is_at_home and (bundle := sealing.committed_bundle(project, name))):
        raise Damage(f"{shown(project, folder)} holds the seal of another case, {name!a}.")
    return bundle
