"""The lines that belong to the tests, in a file that holds other things too."""

import os
import re
from collections.abc import Iterator, Sequence

from ruleout.concerns.code import block, statements

Lines = Sequence[str]

_RUST_TEST = re.compile(
    r"# \[ (cfg \( (all \( )?test\b|(\w+ : : )*(test|bench|rstest|test_case)\b)"
)
_RUST_ITEM = re.compile(r"(# \[.*\] )*(pub .*)?(mod|use|extern)\b")
_TEST_TABLES = r"\[+(tool[.:](pytest|tox|coverage|hatch\.envs)|pytest|test|profile\.test)"
_TEST_KEYS = {
    "package.json": r'\s*"(jest|vitest|mocha|ava|(pre|post)?test(:[^"]*)?)"\s*:',
    "vite.config": r"\s*test\s*:",
    "build.gradle": r"\s*(tasks\.\w+\W+)?[tT]est\W.*\{",
    "pom.xml": r"\s*<(skipTests|maven\.test\.[\w.]+|testFailureIgnore|excludedGroups|exclude)>",
}


def test_lines(path: str, text: str) -> set[int]:
    """Their numbers, from 1."""
    name, lines = os.path.basename(path), text.split("\n")
    if name.endswith(".rs"):
        spans = [*_rust_items(path, text), *_rust_doctests(lines)]
    elif name.endswith(".py"):
        spans = list(_python_doctests(lines))
    elif name in ("pyproject.toml", "setup.cfg", "Cargo.toml"):
        spans = list(_tables(lines))
    else:
        keys = (pattern for start, pattern in _TEST_KEYS.items() if name.startswith(start))
        spans = list(_indented(lines, next(keys, r"\s*if \(import\.meta\.vitest\b")))
    return {number for first, last in spans for number in range(first, last + 1)}


def _rust_items(path: str, text: str) -> Iterator[tuple[int, int]]:
    """Modules and test functions. Any other item under `cfg(test)` changes the code under test."""
    code = statements(path, text) if "test" in text else []
    for at, attribute in enumerate(code):
        if _RUST_TEST.match(attribute.text):
            while at + 1 < len(code) and code[at].words[-1] == "]":
                at += 1
            if "cfg" not in attribute.words[:3] or _RUST_ITEM.match(code[at].text):
                closing = at + len(block(code, at)) + (code[at].words[-1] == "{")
                yield attribute.first, code[min(closing, len(code) - 1)].last


def _rust_doctests(lines: Lines) -> Iterator[tuple[int, int]]:
    fences = [n for n, line in enumerate(lines, 1) if re.match(r"\s*//[/!]\s*```", line)]
    return zip(fences[::2], fences[1::2], strict=False)


def _python_doctests(lines: Lines) -> Iterator[tuple[int, int]]:
    """From a prompt to the next empty line, or to the end of the docstring."""
    is_inside = False
    for number, line in enumerate(map(str.strip, lines), 1):
        has_ended = not line or '"""' in line or "'''" in line
        is_inside = (is_inside or line.startswith(">>>")) and not has_ended
        if is_inside:
            yield number, number


def _tables(lines: Lines) -> Iterator[tuple[int, int]]:
    is_inside = False
    for number, line in enumerate(lines, 1):
        is_inside = bool(re.match(_TEST_TABLES, line)) if line.startswith("[") else is_inside
        if is_inside or re.match(r"(doc|auto)?tests? *=", line):
            yield number, number


def _indented(lines: Lines, head: str) -> Iterator[tuple[int, int]]:
    """Each line that matches, with those under it and the one that closes them."""
    for at, line in enumerate(lines):
        if re.match(head, line):
            margin, end = re.match(r"\s*", line)[0], at + 1  # type: ignore[index]
            while end < len(lines) and re.match(rf"{margin}\s|\s*$", lines[end]):
                end += 1
            yield at + 1, end + line.rstrip().endswith(("{", "[", "("))
