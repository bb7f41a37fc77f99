"""The live view's pages, each made once for each version of what it shows."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from ruleout.casework.cases import load
from ruleout.casework.fragility import single_points
from ruleout.casework.publishing import dossier_of
from ruleout.commands.inspect.list import list_cases
from ruleout.commands.inspect.search import Match, search
from ruleout.project import Project
from ruleout.reports import html

_PREVIEW_SECONDS = 2.0
_MOST_MATCHES = 50
_KEPT_PAGES = 8

_TEMPLATES = html.environment("ruleout.web")
_SCRIPTS = {name: html.asset("ruleout.web", f"{name}.js") for name in ("live", "found", "sign_in")}
POLICY = (
    f"{_TEMPLATES.globals['base_policy']};"
    f" script-src {' '.join(map(html.allowed, _SCRIPTS.values()))};"
    " connect-src 'self'; form-action 'self'"
)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values, policy=POLICY, scripts=_SCRIPTS)


def case_page(project: Project, name: str, whole: str, **frame: Any) -> str:
    case = load(project, name)
    dossier = dossier_of(case)
    breaks = single_points(case, dossier, _PREVIEW_SECONDS)
    return render(
        "case.html", frame="live.html", query="", **html.context(dossier, breaks, whole), **frame
    )


def cases_page(project: Project, query: str, **frame: Any) -> str:
    if query:
        _, rows, total = search(project, query, limit=_MOST_MATCHES)
    else:
        rows, total = [Match(one.case, one, []) for one in list_cases(project).cases], 0
    return render("cases.html", rows=rows, total=total, query=query, **frame)


class Shelf:
    """The latest few pages. Viewers who ask for the same one wait for one making of it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._slots: OrderedDict[object, tuple[threading.Lock, dict[str, str]]] = OrderedDict()

    def page(self, key: object, version: str, make: Callable[[], str]) -> str:
        with self._lock:
            making, kept = self._slots.setdefault(key, (threading.Lock(), {}))
            self._slots.move_to_end(key)
            if len(self._slots) > _KEPT_PAGES:
                self._slots.popitem(last=False)
        with making:
            if version not in kept:
                kept.clear()
                kept[version] = make()
            return kept[version]
