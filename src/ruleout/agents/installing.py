"""Setting a project up for a client, and undoing exactly that.

A receipt beside the client's settings lists each file, section and entry that setup made, and
`--remove` takes out only those. A `ruleout` server that the user wrote by hand is not on the
receipt, for example, so it is neither replaced nor removed.
"""

import json
import os
import shlex
import shutil
import sys
from typing import Any, NamedTuple

from ruleout.agents import skills
from ruleout.agents.clients import CLIENTS, Client
from ruleout.agents.files import Files
from ruleout.agents.settings import JsonSettings, Keys, Settings, TomlSettings
from ruleout.errors import BadInput
from ruleout.project import Project
from ruleout.worktree.git import find_worktree

_RECEIPT = "ruleout-setup.json"
_STAND_IN = "hashharness"


class Setup(NamedTuple):
    client: str
    root: str
    dry_run: bool
    changes: dict[str, str]  # each file: create, update or delete
    entries: list[str]  # what was done to the settings
    notes: list[str]


def setup(
    project: Project,
    name: str,
    *,
    remove: bool = False,
    dry_run: bool = False,
    stand_in: bool = False,
    hold_edits: bool = False,
) -> Setup:
    """With `remove`, an option names the one part to take out. With none, everything goes."""
    client, files = CLIENTS[name], Files(find_worktree(project.folder, climb=False).root)
    job = _Installation(client, files)
    everything_goes = remove and not (stand_in or hold_edits)
    if everything_goes:
        job.remove(["ruleout", _STAND_IN], list(client.events))
        job.remove_skills()
    elif remove:
        job.remove([_STAND_IN] if stand_in else [], ["edit"] if hold_edits else [])
    else:
        job.install(stand_in, hold_edits)
    job.save(keep_receipt=not everything_goes)
    if not dry_run:
        files.commit()
    return Setup(name, files.root, dry_run, files.changes(), job.entries, job.notes)


def _program() -> list[str]:
    """The bare name, which suits everyone who shares the settings, if it can be found."""
    if shutil.which("ruleout"):
        return ["ruleout"]
    script = os.path.abspath(sys.argv[0])
    return [script] if os.path.basename(script) == "ruleout" else [sys.executable, "-m", "ruleout"]


def _place(name: str, keys: Keys) -> str:
    """A part of a file, as the receipt lists it."""
    return " ".join(map(str, (name, *keys)))


def _runs_hook(entry: Any, event: str) -> bool:
    command = entry.get("command") if isinstance(entry, dict) else None
    return isinstance(command, str) and "ruleout" in command and f" hook {event}" in command


class _Installation:
    """One client's settings, and the receipt that says which parts of them setup made."""

    def __init__(self, client: Client, files: Files):
        self.client, self.files = client, files
        self.entries: list[str] = []
        self.notes: list[str] = []
        self._opened: dict[str, tuple[Settings, str]] = {}
        self._receipt = f"{client.folder}/{_RECEIPT}"
        content = files.read(self._receipt)
        try:
            receipt = json.loads(content or '{"format": 1, "added": [], "replaced": {}}')
            self._added = dict.fromkeys(map(str, receipt["added"]), True)
            self._replaced = {k: str(v) for k, v in receipt["replaced"].items()}
            known = receipt["format"] == 1
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            known = False
        if not known:
            raise BadInput(
                f"{self._receipt} is damaged, or from a newer ruleout. Restore it, or upgrade."
            )

    def install(self, stand_in: bool, hold_edits: bool) -> None:
        program = _program()
        self._add_server("ruleout", [*program, "mcp"])
        if stand_in:
            self._add_server(_STAND_IN, [*program, _STAND_IN])
        for event in self.client.events:
            if event != "edit" or hold_edits:
                self._add_hook(event, shlex.join([*program, "hook", event]))
        self._sync_skills(wanted=True)
        if program != ["ruleout"]:
            self.notes.append(
                "ruleout is not on PATH, so new entries name it by its full path."
                " The skills call it by name: put it on PATH."
            )

    def remove(self, servers: list[str], events: list[str]) -> None:
        if self.files.read(self._receipt) is None:
            self.notes.append(f"There is no {self._receipt}, so no setting is known as setup's.")
            return
        for name in servers:
            self._remove_server(name)
        for event in events:
            self._remove_hook(event)

    def remove_skills(self) -> None:
        folder = self.files.real(self.client.skills)
        users = [
            other.title
            for other in CLIENTS.values()
            if other is not self.client
            and self.files.real(other.skills) == folder
            and self.files.read(f"{other.folder}/{_RECEIPT}") is not None
        ]
        if users:
            self.notes.append(f"The skills stay, for {' and '.join(users)}.")
        else:
            self._sync_skills(wanted=False)

    def save(self, *, keep_receipt: bool) -> None:
        for name, (settings, was) in self._opened.items():
            if name in self._added and settings.text.strip() == settings.blank.strip():
                self.files.write(name, None)
            elif settings.text != was:
                self.files.write(name, settings.content())
        receipt = {"format": 1, "added": list(self._added), "replaced": self._replaced}
        needed = keep_receipt and (self._added or self._replaced)
        text = json.dumps(receipt, indent=2) + "\n"
        self.files.write(self._receipt, text.encode() if needed else None)

    def _open(self, name: str) -> Settings:
        if name not in self._opened:
            content = self.files.read(name)
            settings = (TomlSettings if name.endswith(".toml") else JsonSettings)(name, content)
            self._opened[name] = settings, settings.text
            if content is None:
                self._claim(name)
        return self._opened[name][0]

    def _claim(self, name: str, keys: Keys = ()) -> None:
        self._added[_place(name, keys)] = True

    def _release(self, name: str, keys: Keys) -> bool:
        """Whether setup made this part. It is given up either way."""
        return self._added.pop(_place(name, keys), False)

    def _ensure(self, settings: Settings, keys: Keys, value: Any) -> None:
        parent = settings.get(keys[:-1])
        if keys[-1] not in parent:
            settings.add(keys, value)
            self._claim(settings.name, keys)
        elif not isinstance(parent[keys[-1]], type(value)):
            kind = {dict: "an object", list: "a list", int: "a number"}[type(value)]
            raise settings.fault(f"{'.'.join(map(str, keys))} is not {kind}")

    def _prune(self, settings: Settings, keys: Keys) -> None:
        if settings.get(keys) in ({}, []) and self._release(settings.name, keys):
            settings.drop(keys)

    def _add_server(self, name: str, words: list[str]) -> None:
        settings, keys = self._open(self.client.servers_file), (self.client.servers_key, name)
        entry = self.client.server(words)
        self._ensure(settings, keys[:1], {})
        found = settings.get(keys)
        self._ensure(settings, keys, entry)
        if found is None:
            self._say(settings, f"add the server {name}: {shlex.join(words)}")
        elif name != _STAND_IN or "ruleout" in f"{found.get('command')} {found.get('args')}":
            return
        elif "command" not in found:
            self.notes.append(
                f"{name} is reached by URL, so its entry stays."
                " Run `ruleout hashharness` in place of that server."
            )
        else:
            # Its environment stays: that is where it says which data to import.
            for field in ("command", "args"):
                if field in found:
                    source = json.dumps(entry[field], ensure_ascii=False)
                    self._replaced[field] = settings.swap((*keys, field), source)
                else:
                    self._ensure(settings, (*keys, field), entry[field])
            self._say(settings, f"point the server {name} at: {shlex.join(words)}")

    def _remove_server(self, name: str) -> None:
        settings, keys = self._open(self.client.servers_file), (self.client.servers_key, name)
        found = settings.get(keys)
        if self._release(settings.name, keys) and found is not None:
            settings.drop(keys)
            self._say(settings, f"remove the server {name}")
        elif name == _STAND_IN and self._replaced:
            if self._release(settings.name, (*keys, "args")) and settings.get((*keys, "args")):
                settings.drop((*keys, "args"))
            for field, source in self._replaced.items():
                if settings.get((*keys, field)) is not None:
                    settings.swap((*keys, field), source)
            self._replaced = {}
            self._say(settings, f"give the server {name} its old command")
        self._prune(settings, keys[:1])

    def _add_hook(self, event: str, command: str) -> None:
        settings, keys = self._open(self.client.hooks_file), ("hooks", self.client.events[event])
        if self.client.flat_hooks and "hooks" not in settings.data:
            self._ensure(settings, ("version",), 1)
        self._ensure(settings, keys[:1], {})
        self._ensure(settings, keys, [])
        found, ending = self._find_hook(settings, event), self.client.hook_ending
        if found is None:
            command += ending
            settings.add((*keys, len(settings.get(keys))), self.client.hook(event, command))
            self._claim(settings.name, (*keys, "ruleout"))
            self._say(settings, f"add the {keys[1]} hook: {command}")
        elif ending and ending not in json.dumps(settings.get(found)):
            self.notes.append(
                f"End your own {keys[1]} hook with `{ending.strip()}`,"
                " or it blocks everyone who has not installed ruleout."
            )

    def _remove_hook(self, event: str) -> None:
        settings, keys = self._open(self.client.hooks_file), ("hooks", self.client.events[event])
        found = self._find_hook(settings, event)
        if self._release(settings.name, (*keys, "ruleout")) and found:
            settings.drop(found)
            self._say(settings, f"remove the {keys[1]} hook")
        self._prune(settings, keys)
        self._prune(settings, keys[:1])
        spare = "version" in settings.data and "hooks" not in settings.data
        if spare and self._release(settings.name, ("version",)):
            settings.drop(("version",))

    def _find_hook(self, settings: Settings, event: str) -> Keys | None:
        """Its whole group, unless somebody has put another handler there."""
        keys = ("hooks", self.client.events[event])
        groups = settings.get(keys)
        for at, group in enumerate(groups if isinstance(groups, list) else []):
            inner = settings.get((*keys, at, "hooks"))
            handlers = inner if isinstance(inner, list) else [group]
            for place, handler in enumerate(handlers):
                if _runs_hook(handler, event):
                    return (*keys, at) if len(handlers) == 1 else (*keys, at, "hooks", place)
        return None

    def _say(self, settings: Settings, what: str) -> None:
        self.entries.append(f"{settings.name}: {what}")

    def _sync_skills(self, *, wanted: bool) -> None:
        names = skills.sync(self.files, self.client.skills, wanted=wanted)
        self.notes += [f"{name} has edits of its own, and stays as it is." for name in names]
