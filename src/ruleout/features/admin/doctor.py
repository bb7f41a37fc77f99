"""What is installed, and what was tried where something is not."""

import os
import platform
import shutil
import sqlite3
import subprocess
import sys
from importlib import import_module, metadata
from typing import Annotated, NamedTuple

from ruleout import __version__
from ruleout.command.arguments import Arg
from ruleout.command.paint import Paint
from ruleout.errors import RuleoutError, Unavailable
from ruleout.ledger import trigrams
from ruleout.project import Project, has_store, location, sandbox, shown, store, trees_folder
from ruleout.text import clip, unknown

_INSTALLABLE = ("alloy",)
_REINSTALL = "pip install --force-reinstall ruleout"


class Tool(NamedTuple):
    name: str
    state: str  # ok; missing, which is no failure; or broken, which is
    version: str = ""
    detail: str = ""  # where it is, or what cannot be done without it
    tried: tuple[str, ...] = ()
    remedy: str = ""


class Doctor(NamedTuple):
    ok: bool
    version: str
    tools: list[Tool]
    installed: str | None  # what `--install` did


def doctor(
    project: Project,
    *,
    install: Annotated[
        str | None,
        Arg("Fetch this solver into your cache", metavar="TOOL", choices=_INSTALLABLE, local=True),
    ] = None,
) -> Doctor:
    """Show what is installed and what was tried. A missing optional tool is not a failure."""
    installed = None if install is None else _install(project, install)
    tools = [
        Tool("python", "ok", platform.python_version(), sys.executable),
        _sqlite(),
        _store(project),
        *_snapshots(project),
        _program("git", "`workspace` needs it"),
        _program("bash", "commands of several parts need it"),
        _library("z3", "z3-solver", "models with variables need it"),
        _library("re2", "google-re2", "regular expressions need it"),
        _library("psycopg", "psycopg", "a PostgreSQL store needs it", extra="postgres"),
        *_java_and_alloy(),
        _dafny(),
    ]
    return Doctor(all(tool.state != "broken" for tool in tools), __version__, tools, installed)


def _install(project: Project, name: str) -> str:
    from ruleout.solvers.alloy import jar as alloy_jar

    if name not in _INSTALLABLE:
        raise unknown("tool to install", name, _INSTALLABLE)
    origin = alloy_jar.install(project._progress)
    return f"Alloy {alloy_jar.VERSION} is at {alloy_jar.cached_path()}, from {origin}."


def _sqlite() -> Tool:
    slow = "no trigram index, so a search reads every record"
    detail = "with the trigram index" if trigrams.is_supported() else slow
    return Tool("sqlite", "ok", sqlite3.sqlite_version, detail)


def _store(project: Project) -> Tool:
    if obstacle := sandbox.obstacle(project):
        return Tool("store", "broken", detail=obstacle)
    if not has_store(project):
        detail = f"`ruleout open` will create {shown(project, location(project))}"
        return Tool("store", "missing", detail=detail)
    try:
        opened = store(project)
        count = len(opened.packages())
    except RuleoutError as error:
        return Tool("store", "broken", detail=error.message, remedy=error.remedy or "")
    return Tool("store", "ok", detail=f"{opened.name} opens; work packages: {count:,}")


def _snapshots(project: Project) -> list[Tool]:
    """They are listed only when something is wrong with them."""
    from ruleout.worktree.snapshots import Snapshots

    try:
        if os.path.exists(f"{trees_folder(project)}/snapshots.db"):
            Snapshots(trees_folder(project)).check()
    except RuleoutError as error:
        return [Tool("copies", "broken", detail=error.message)]
    return []


def _program(name: str, need: str) -> Tool:
    path = shutil.which(name)
    if path is None:
        return Tool(name, "missing", detail=need, tried=(f"PATH: no {name}",))
    try:
        printed = subprocess.run(
            [path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired):
        printed = ""
    versions = [word.partition("(")[0] for word in printed.split() if word[0].isdigit()]
    if not versions:
        return Tool(name, "missing", detail=need, tried=(f"PATH: {path} does not run",))
    return Tool(name, "ok", versions[0], path)


def _library(module: str, package: str, need: str, *, extra: str = "") -> Tool:
    try:
        import_module(module)
        return Tool(module, "ok", metadata.version(package))
    except Exception as error:  # a native library that fails to load raises what it likes
        return Tool(
            module,
            "missing" if extra else "broken",
            detail=need,
            tried=(f"import {module}: {clip(str(error), 200)}",),
            remedy=f"pip install 'ruleout[{extra}]'" if extra else _REINSTALL,
        )


def _java_and_alloy() -> list[Tool]:
    """Alloy is really started, since a jar and a Java that both exist may still not get along."""
    from ruleout.solvers.alloy import jar as alloy_jar
    from ruleout.solvers.alloy import java
    from ruleout.solvers.alloy.process import start_worker

    java_tried: list[str] = []
    jar_tried: list[str] = []
    runtime = next(java.runtimes(java_tried), None)
    jar = alloy_jar.find_jar(jar_tried)
    if jar is None:
        need = ".als models need it"
        alloy = Tool("alloy", "missing", "", need, tuple(jar_tried), alloy_jar.INSTALL)
    elif runtime is None:
        alloy = Tool("alloy", "missing", detail=f"{jar} is there, and needs Java")
    else:
        try:
            with start_worker() as worker:
                runtime = worker.runtime
                build = alloy_jar.official_build(jar) or "not a known build"
                alloy = Tool("alloy", "ok", worker.version, f"{jar} ({build})")
        except Unavailable as error:
            problem, *tried = (line.strip() for line in error.message.splitlines())
            alloy = Tool("alloy", "missing", "", problem, tuple(tried), error.remedy or "")
    if runtime is None:
        need = f"Alloy needs {java.OLDEST} or later"
        return [Tool("java", "missing", "", need, tuple(java_tried), java.INSTALL), alloy]
    where = f"{runtime.program} ({runtime.origin})"
    return [Tool("java", "ok", runtime.version, where, tuple(java_tried)), alloy]


def _dafny() -> Tool:
    from ruleout.solvers.dafny.verifier import INSTALL, find_dafny

    tried: list[str] = []
    if found := find_dafny(tried):
        return Tool("dafny", "ok", found.version, found.program)
    return Tool("dafny", "missing", "", ".dfy models need it", tuple(tried), INSTALL)


_TONES = {"ok": "good", "missing": "warn", "broken": "bad"}


def render(result: Doctor, paint: Paint) -> str:
    lines = [result.installed] if result.installed else []
    lines.append(paint(f"ruleout {result.version}", "bold"))
    for tool in result.tools:
        state = paint(f"{tool.state:<8}", _TONES[tool.state])
        about = "  ".join(filter(None, (tool.version, tool.detail)))
        lines.append(f"{state} {tool.name:<8} {about}".rstrip())
        if tool.state != "ok":
            lines += [paint(f"{'':<18}tried {place}", "dim") for place in tool.tried]
        if tool.remedy:
            lines.append(f"{'':<18}to get it: {tool.remedy}")
    return "\n".join(lines)
