"""JUnit XML, which almost any other runner can write."""

import os
import re
from typing import Any

from ruleout.runners.results import FAILED, PASSED, SKIPPED, Results, Test, joined, numbered, of_all

Stamps = dict[str, tuple[int, int, int]]


def stamps(pattern: str, folder: str) -> Stamps:
    """The files that a path, folder or glob names, each with what changes when it is written."""
    from glob import glob

    exists = os.path.exists(os.path.join(folder, pattern))
    found: Stamps = {}
    for name in [pattern] if exists else glob(pattern, root_dir=folder, recursive=True):
        path = os.path.join(folder, name)
        inside = glob("**/*.xml", root_dir=path, recursive=True) if os.path.isdir(path) else None
        for file in [path] if inside is None else [os.path.join(path, one) for one in inside]:
            if os.path.isfile(file):
                status = os.stat(file)
                found[file] = (status.st_ino, status.st_ctime_ns, status.st_size)
    return found


def read(pattern: str, folder: str, before: Stamps) -> Results:
    """Only files that were written since `before` count."""
    now = stamps(pattern, folder)
    fresh = [_file(path, folder) for path in sorted(now) if now[path] != before.get(path)]
    missing = (
        f"the run wrote no JUnit report at {pattern}. Check --junit, and that the tests build."
    )
    return joined(list(filter(None, fresh))) or Results(unreadable=missing)


def _file(path: str, folder: str) -> Results | None:
    from junitparser import JUnitXml, JUnitXmlError

    try:
        # A suite yields the tests of the suites inside it too.
        tests = [_test(case) for suite in JUnitXml.fromfile(path) for case in suite]
    except JUnitXmlError:
        return None  # XML of another kind, as Maven leaves among its reports
    except (SyntaxError, OSError, ValueError, LookupError):
        return Results(unreadable=f"{os.path.relpath(path, folder)} is not whole JUnit XML.")
    return of_all(numbered(tests))


def _test(case: Any) -> Test:
    from junitparser import Skipped

    # Surefire gives no name to a class whose set-up failed, which then stands for its tests.
    # Mocha reports a hook that failed under a title that never passes.
    title = re.sub(
        r'^"(?:before|after) (?:each|all)" hook.*?(?: for "(.*)")?$', r"\1", case.name or ""
    )
    name = "::".join(filter(None, (case.classname, title))) or case.name or ""
    file = case._elem.get("file", "")
    faults = [result for result in case.result if not isinstance(result, Skipped)]
    if not faults:
        return Test(name, SKIPPED if case.result else PASSED, file)
    text = faults[0].text or ""
    error = faults[0].type or "".join(re.findall(r"(?m)^(\w*Error)\b", text)[:1])
    own = (line for line in text.splitlines()[:200] if not re.search(r"junit\.|node[_:]", line))
    places = (re.search(r"^\s+at .*?([^\s(]+\.\w+:\d+)(?::\d+)?\)?$", line[:500]) for line in own)
    place = next((found[1] for found in places if found), "")
    return Test(name, FAILED, file, error.rpartition(".")[2], place)
