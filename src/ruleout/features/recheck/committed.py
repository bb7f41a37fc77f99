"""The cases under `investigations/`, read from their files alone. The store is never opened."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ruleout.calls import call
from ruleout.case.replay import replay
from ruleout.case.state import State
from ruleout.case.vocabulary import Phase
from ruleout.casework import sealing
from ruleout.casework.auditing import audit_case, reverify, view_faults, views_in
from ruleout.casework.cases import Case
from ruleout.casework.committed import BUNDLE, FILES
from ruleout.errors import BadInput, Damage, NotFound
from ruleout.features.recheck.plans import Plan, files_of, fix_of, left_by
from ruleout.files import write_atomically
from ruleout.ledger.records import MANGLED
from ruleout.ledger.signing.bundles import Bundle
from ruleout.project import Project, case_folder, root, shown
from ruleout.reports.view_digest import states_a_cause
from ruleout.text import clip, suggestion
from ruleout.worktree import repository
from ruleout.worktree.paths import checked, parents

_TOP = "investigations"


class Committed(NamedTuple):
    name: str
    faults: list[str]
    state: State | None = None  # unless the bundle itself fails
    key: str | None = None
    doubts: Sequence[str] = ()  # why its verdict fails `audit --strict`


@contextmanager
def with_every_case(project: Project) -> Iterator[Project]:
    """The project or, if a sparse checkout leaves out files of a case, a copy that has them."""
    top, lacking = root(project), set()
    with suppress(repository.GitFailed):  # each case that needs git will say so
        skipped = repository.left_out_by_sparse_checkout(top)
        lacking = {path for path in skipped if path.startswith(f"{_TOP}/")}
    if not lacking:
        yield project
        return
    head = repository.committed(top, repository.commit_of(top, "HEAD"))
    with tempfile.TemporaryDirectory() as scratch, Project(scratch) as copy:
        copy._worktree = project._worktree._replace(root=scratch)
        if os.path.isdir(f"{top}/{_TOP}"):
            shutil.copytree(f"{top}/{_TOP}", f"{scratch}/{_TOP}", symlinks=True)
        for path, file in repository.checked_out(top, {p: head[p] for p in lacking & {*head}}):
            write_atomically(f"{scratch}/{checked(path)}", file.content)
        yield copy


def chosen(project: Project, names: Sequence[str]) -> list[str]:
    """The folders of these cases, or of all."""
    top = os.path.join(root(project), _TOP)
    every = sorted(os.listdir(top)) if os.path.isdir(top) else []
    known = [name for name in every if _is_a_case(os.path.join(top, name))]
    folders = [_named(project, name, known) for name in names]
    return list(dict.fromkeys(folders)) or [os.path.join(top, name) for name in known]


def _is_a_case(folder: str) -> bool:
    """Deleting the bundle must not be a way to get a report past the check."""
    is_sealed = any(os.path.exists(os.path.join(folder, name)) for name in FILES)
    return is_sealed or any(map(states_a_cause, views_in(folder).values()))


def _named(project: Project, name: str, known: list[str]) -> str:
    folder = case_folder(project, name.removeprefix(f"{_TOP}/").removesuffix("/"))
    if os.path.basename(folder) not in known:
        raise NotFound(
            f"no case {clip(name, 80)!r} is sealed under {_TOP}/. {suggestion(name, known)}"
        )
    return folder


def base_of(top: str, since: str) -> str:
    """The commit at which the work under review began."""
    commit = repository.commit_of(top, since) if since.strip() else None
    if commit is None:
        depth = " --depth=1" if repository.is_shallow(top) else ""
        raise NotFound(
            f"git knows no commit {clip(since, 80)!r}. Check the name, or fetch it first:"
            f" git fetch{depth} origin COMMIT"
        )
    return repository.parting(top, commit)


def touched(project: Project, folders: Sequence[str], top: str, base: str) -> list[str]:
    """The folders that changed since the base, or a file of whose fix may have."""
    paths = repository.changed_since(top, base)
    places = paths.union(*map(parents, paths))
    skipped = repository.left_out_by_sparse_checkout(top)

    def is_touched(folder: str) -> bool:
        fixed, left = _fixed(project, folder)
        # A file that is gone may live on under any name.
        is_moved = any(not os.path.lexists(f"{top}/{path}") for path in left - skipped)
        is_in_a_submodule = any(up in paths for path in fixed for up in parents(path))
        own = {f"{_TOP}/{os.path.basename(folder)}", *fixed}
        return bool(places & own or is_in_a_submodule or (paths and is_moved))

    return list(filter(is_touched, folders))


def _fixed(project: Project, folder: str) -> tuple[set[str], set[str]]:
    """The files of a case's fix, and those of them that it did not delete."""
    with suppress(BadInput, Damage, *MANGLED):
        bundle = _bundle(project, folder)
        with bundle.store:
            state = replay(bundle.seal.case, bundle.store.records(bundle.seal.case))
        return set(files_of(state, fix_of(state))), left_by(state, fix_of(state))
    return set(), set()


def is_older(top: str, case: str, plan: Plan, base: str | None) -> bool | None:
    """Whether the case's acceptance was committed before the work under review.

    With no base, that work is the uncommitted edits to the fix's files, or else the last commit.
    None if this clone lacks the commit before that one.
    """
    if base is None:
        if (head := repository.commit_of(top, "HEAD")) is None:
            return False
        is_edited = not repository.changed_since(top, head).isdisjoint(plan.files)
        base = head if is_edited else repository.commit_of(top, "HEAD^")
        if base is None and repository.has_parent(top, head):
            return None
        base = base or head
    return plan.acceptance in repository.text_at(top, base, f"{_TOP}/{case}/{BUNDLE}")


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
        _, failures = reverify(bundle.store, name)
        if failures:
            return Committed(name, failures, key=key)
        case = Case(project, name, bundle.store.records(name), bundle.store)
        faults = view_faults(project, folder, case.state, bundle.seal.size)
        return Committed(name, faults, case.state, key, [] if faults else _doubts(case))


def _doubts(case: Case) -> list[str]:
    if case.state.phase is not Phase.ACCEPTED or (audit := audit_case(case, strict=True)).ok:
        return []
    found = [f"{name}: {reasons[0]}" for name, reasons in audit.reasons.items()]
    found += filter(None, [audit.failed_fix])
    return found or [f"See which condition fails: {call('audit', strict=True, case=case.id)}"]


def _bundle(project: Project, folder: str) -> Bundle:
    seal, file = (os.path.join(folder, name) for name in FILES)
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
