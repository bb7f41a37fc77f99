"""Where a call happens: its folders, its store and its current case."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Self

from ruleout.calls import call
from ruleout.errors import NotFound, RuleoutError
from ruleout.files import write_file
from ruleout.hashing import digest
from ruleout.ledger import Store, open_store
from ruleout.worktree.git import Worktree, find_worktree, git_folder, mark_main

if TYPE_CHECKING:
    from ruleout.masking import Masker

NOTICE = "restored"


class Project:
    """A folder and its ledger: the first argument of every operation.

    `store` and `case` default to `RULEOUT_STORE` and `RULEOUT_CASE`, and then to the
    worktree's own store and the case last opened there.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str] = ".",
        *,
        store: str | os.PathLike[str] | None = None,
        case: str | None = None,
    ):
        self.folder = os.path.abspath(folder)
        self.case = case or os.environ.get("RULEOUT_CASE") or None
        self._location = os.fspath(store or os.environ.get("RULEOUT_STORE") or "")
        self._store: Store | None = None
        # A server sets these three for each request.
        self._writer: str | None = None
        self._remote = False  # the request came over MCP, so its commands are not trusted
        self._progress: Callable[[str, int, int], None] = lambda what, done, total: None
        # The command line sets this on a terminal, to show a line that changes with each run.
        self._ticker: Callable[[Callable[[], str]], None] = lambda line: None
        self._say: Callable[[str], None] = lambda line: None  # at once, and not with the reply
        self._can_wait = False  # on a terminal or in CI, where no agent's shell stops a long call

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._store is not None:
            self._store.close()
            self._store = None

    @cached_property
    def _worktree(self) -> Worktree:
        return find_worktree(self.folder)

    @cached_property
    def _masker(self) -> "Masker":
        from ruleout.masking import Masker

        return Masker.for_project(self._worktree.root)


def root(project: Project) -> str:
    """The top of this worktree, or the folder itself outside git."""
    return project._worktree.root


def path(project: Project, given: str) -> str:
    """A path as the user gave it, made absolute."""
    return os.path.normpath(os.path.join(project.folder, os.path.expanduser(given)))


def shown(project: Project, absolute: str) -> str:
    """A path as the user would type it."""
    relative = os.path.relpath(absolute, project.folder)
    return absolute if relative.startswith("../../..") else relative


def state_folder(project: Project, *, create: bool = False) -> str:
    """`.ruleout` in the main worktree. It ignores itself."""
    folder = os.path.join(project._worktree.main, ".ruleout")
    if create and not os.path.exists(os.path.join(folder, ".gitignore")):
        write_file(os.path.join(folder, ".gitignore"), "*\n")
    return folder


def location(project: Project) -> str:
    """The store's file, or its PostgreSQL URL."""
    if "://" in project._location:
        return project._location
    if project._location:
        return path(project, project._location)
    return os.path.join(state_folder(project), "ledger.db")


def has_store(project: Project) -> bool:
    where = location(project)
    if project._store is not None or "://" in where or is_filled(where):
        return True
    if (place := copies_folder(project)) and os.path.isdir(place):
        from ruleout.project import copies

        copies.restore(project, place)
    return os.path.exists(where)


def is_filled(file: str) -> bool:
    """A full disk or a bad copy leaves a store of 0 bytes, which SQLite takes for a new one."""
    return os.path.exists(file) and os.path.getsize(file) > 0


def copies_folder(project: Project) -> str | None:
    """Where the spare copies of the cases lie. Only a repository's own store has any."""
    name = None if project._location else identity(project._worktree.main)
    given = os.environ.get("XDG_STATE_HOME", "")
    base = given if os.path.isabs(given) else os.path.expanduser("~/.local/state")
    return os.path.join(base, "ruleout", name) if name and os.path.isabs(base) else None


def identity(top: str) -> str | None:
    """What tells a repository from a later one at its path: a file that git wrote at its birth."""
    git = git_folder(top)
    for name in ("description", "config") if git else ():
        with suppress(OSError):
            found = os.stat(f"{git}/{name}")
            return f"{found.st_ino:x}-{found.st_mtime_ns:x}"
    return None


def give_notice(project: Project, text: str) -> None:
    if not project._writer:
        earlier = take_notice(project)
        write_file(
            os.path.join(state_folder(project, create=True), NOTICE), f"{earlier} {text}".strip()
        )


def take_notice(project: Project) -> str:
    """What the user has yet to be told of what the store took in by itself. It is said once."""
    file = os.path.join(state_folder(project), NOTICE)
    try:
        with open(file, encoding="utf-8", errors="replace") as opened:
            os.unlink(file)
            return opened.read()
    except OSError:
        return ""


def store(project: Project, *, create: bool = False) -> Store:
    """The open store. Only a write that may be the first one passes `create`."""
    restore_quietly(project)
    if project._store is None:
        if not has_store(project) and not create:
            raise NotFound(
                f"there is no store at {location(project)}.",
                remedy=call("open", "SLUG", symptom="what goes wrong"),
            )
        if create and not project._location:
            state_folder(project, create=True)
        project._store = open_store(location(project))
        mark_main(project._worktree)
    return project._store


def trees_folder(project: Project) -> str:
    """Where this worktree's snapshots are kept, and the journal of an experiment under way."""
    return os.path.join(state_folder(project), "trees", project._worktree.name or "@")


def finish_restoring(project: Project, *, confined: bool = False) -> str | None:
    """Put the user's files back, if an experiment was killed and its watcher with it. Says so."""
    if os.path.isdir(os.path.join(trees_folder(project), "campaign")):
        from ruleout.worktree.locks import recover

        return recover(root(project), trees_folder(project), confined)
    return None


def restore_quietly(project: Project) -> None:
    """For hooks, servers and Python callers. It runs no command, and leaves a notice."""
    with suppress(RuleoutError, OSError):  # the next command says what is in the way
        if said := finish_restoring(project, confined=True):
            give_notice(project, said)


def is_switched(project: Project) -> bool:
    """Whether an experiment is under way in this worktree, or has yet to be cleared up."""
    return os.path.exists(os.path.join(trees_folder(project), "campaign", "journal"))


def own_files(project: Project) -> AbstractContextManager[None]:
    """Held while the working files are read for a record. It is `busy` during an experiment."""
    from ruleout.worktree.locks import reading

    if not os.path.isdir(state_folder(project)):
        return nullcontext()
    top, folder = map(os.path.realpath, (root(project), trees_folder(project)))
    return reading(top, folder, confined=project._remote)


def mask(project: Project, text: str) -> str:
    return project._masker.mask(text)


def case_folder(project: Project, case: str) -> str:
    """`investigations/<slug>`. Another client's case id may hold anything, so it is made safe."""
    name = "".join(c if c.isalnum() or c in "-_." else "-" for c in case).strip(".-")[:60]
    if name != case:
        name = f"{name or 'case'}-{digest(case.encode(errors='replace')).hex()[:8]}"
    return os.path.join(root(project), "investigations", name)


def current_case(project: Project) -> str | None:
    """The case named by the caller, else the one last opened in this worktree."""
    if project.case:
        return project.case
    if project._writer:  # on a team's server, one person's case must not become everyone's
        return None
    has_store(project)  # restoring a store brings its pointer back
    try:
        with open(case_pointer(project), encoding="utf-8") as file:
            return file.read().strip() or None
    except (OSError, UnicodeError):
        return None


def make_current(project: Project, case: str) -> None:
    if not project._writer:
        state_folder(project, create=True)
        write_file(case_pointer(project), case + "\n")
        from ruleout.project import copies

        copies.keep_file(project, case_pointer(project))
    if project.case:
        project.case = case


def case_pointer(project: Project) -> str:
    name = project._worktree.name
    return os.path.join(state_folder(project), f"case-{name}" if name else "case")
