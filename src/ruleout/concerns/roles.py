"""Whether a changed file is part of the question that a command asks, or of the answer.

The question is the tests, their expected output, their settings, and the scripts that the command
goes through. Who reads a file says more about that than what the file is called.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from enum import StrEnum
from functools import cached_property

from ruleout.concerns.code import CODE
from ruleout.worktree.paths import is_test, parents


class Role(StrEnum):
    TEST = "test"
    EXPECTED = "expected"  # output that a test compares with, or its stored input
    SETTINGS = "settings"
    SCRIPT = "script"
    MANIFEST = "manifest"  # of packages, or its lock file
    SOURCE = "source"

    @property
    def is_question(self) -> bool:
        return self not in (Role.MANIFEST, Role.SOURCE)


_SETTINGS = re.compile(
    r"\.?pytest\.(ini|toml)|tox\.(ini|toml)|(conftest|noxfile|sitecustomize)\.py|\.mocharc.*|\.rspec"
    r"|(jest|vitest|karma|playwright|cypress|ava)\.(config|conf|workspace|setup)\..*"
    r"|phpunit\.xml.*|nextest\.toml|junit-platform\.properties"
)
_MANIFEST = re.compile(
    r"package(-lock)?\.json|pnpm-lock\.yaml|.*\.lock|go\.(mod|sum)|Cargo\.toml|pyproject\.toml"
    r"|setup\.cfg|.*requirements.*\.txt|pom\.xml|build\.gradle(\.kts)?|Gemfile|composer\.json"
)
SNAPSHOT = re.compile(r"[./](snap|golden|expected|approved|ambr|stderr|stdout)s?([./]|$)")
_TEST_FOLDER = re.compile(r"[Tt]ests?|spec")
_RUNNER = re.compile(
    r"\b(py\.?test|unittest|tox|nox|jest|vitest|mocha|rspec|cypress|playwright|tsd|bats|ctest)\b"
    r"|\b(go|cargo|npm|pnpm|yarn|bun|deno|mvn|gradlew?|dotnet|make) (\S+ ){0,3}(test|check)\b"
    r"|\bnode\b.* --test\b"
)
_SCRIPT = re.compile(r"(^|/)[^./]+$|\.(sh|bash|py|[cm]?[jt]s|rb|pl)$")
# Any other script that a command runs may well be the program itself.
_CHECK = re.compile(r"(run[_-]?)?(check|test|verify|smoke|ci)s?(\.\w+)?$|repro|probe")
_MAKEFILES = ("Makefile", "makefile", "GNUmakefile", "justfile")


class Roles:
    """`read` gives a file's text on either side, and `folder` is where the command runs."""

    def __init__(
        self, command: str, folder: str, paths: Collection[str], read: Callable[[str], str]
    ):
        self._command, self._folder, self._paths, self._read = command, folder, paths, read

    def of(self, path: str) -> Role:
        name = os.path.basename(path)
        if _SETTINGS.fullmatch(name):
            return Role.SETTINGS
        if _MANIFEST.fullmatch(name):
            return Role.MANIFEST
        if CODE.search(path) and self._is_test_code(path):
            return Role.TEST
        if path in self.scripts:
            return Role.SCRIPT
        return Role.EXPECTED if not CODE.search(path) and self._is_expected(path) else Role.SOURCE

    @cached_property
    def scripts(self) -> list[str]:
        """The scripts on the way from the command to the tests."""
        found, texts = [], [self._command]
        for text in texts:
            for path in self._named_in(text):
                if path not in found and _SCRIPT.search(path) and not is_test(path):
                    is_shell = path.endswith("sh") or self._read(path).startswith("#!")
                    checks = _CHECK.match(os.path.basename(path)) and (
                        is_shell or CODE.search(path)
                    )
                    if checks or (is_shell and _RUNNER.search(self._read(path))):
                        found.append(path)
                        texts += [self._read(path)] * is_shell
        return found

    @property
    def askers(self) -> list[str]:
        """The scripts on the way, and the tests that they or the command name."""
        said = "\n".join([self._command, *map(self._read, self.scripts)])
        return [*self.scripts, *(p for p in self._named_in(said) if self.of(p) is Role.TEST)]

    def recipe_lines(self, path: str, text: str) -> set[int]:
        """In a makefile, the lines of the targets that run the tests. Others build the answer."""
        if os.path.basename(path) not in _MAKEFILES:
            return set()
        said = "\n".join([self._command, *map(self._read, self.scripts)])
        calls = re.findall(r"\b(?:g?make|just)\b([^;&|\n]*)", said)
        named = {word for call in calls for word in call.split()}
        rules = list(re.finditer(r"(?m)^([\w./ -]+):(?!=)(.*)(?:\n[ \t].*)*", text))
        found: set[int] = set()
        for rule in rules if calls else ():
            targets = rule[1].split()
            is_check = _RUNNER.search(rule[0]) or any(map(_CHECK.match, targets))
            if is_check or (named.intersection(targets) and re.search(r"diff|test|cmp", rule[0])):
                first = text.count("\n", 0, rule.start()) + 1
                found.update(range(first, first + rule[0].count("\n") + 1))
        return found

    def _named_in(self, text: str) -> Iterator[str]:
        for word in re.findall(r"""[^\s'";|&()<>=]+""", text):
            path = os.path.normpath(os.path.join(self._folder, word.partition("::")[0]))
            if path in self._paths:
                yield path

    @cached_property
    def _given_to_runners(self) -> set[str]:
        lines = "\n".join([self._command, *map(self._read, self.scripts)]).split("\n")
        parts = (part for line in lines for part in re.split(r"&&|[;|]", line))
        # A file whose doctests are run is source all the same.
        asked = (
            p for p in parts if _RUNNER.search(p) and not re.search("doctest|--cov|related", p)
        )
        return {path for part in asked for path in self._named_in(part)} - {*self.scripts}

    def _is_test_code(self, path: str) -> bool:
        if is_test(os.path.basename(path)) or re.search(r"\.(test-d|cy|e2e)\.\w+$", path):
            return True
        if not is_test(path):
            return path in self._given_to_runners and "import.meta.vitest" not in self._read(path)
        # `django/test/client.py` lies in a package that the source imports, or that has no test.
        folder = next((p for p in parents(path) if _TEST_FOLDER.fullmatch(p.split("/")[-1])), "")
        if f"{os.path.dirname(folder)}/__init__.py" not in self._paths:
            return True
        inside = (one for one in self._paths if one.startswith(f"{folder}/"))
        return any(is_test(os.path.basename(one)) for one in inside)

    def readers_of(self, path: str) -> set[Role]:
        """Whether tests or source name this file."""
        names = ("/".join(path.split("/")[-parts:]) for parts in (1, 2))
        return {role for name in names for role in self._readers.get(name, ())}

    def _is_expected(self, path: str) -> bool:
        said = "\n".join([self._command, *map(self._read, self.scripts)])
        compared = re.findall(r"\b(?:diff|cmp)\b([^;&|\n]*)", said)
        if any(path in self._named_in(operands) for operands in compared):
            return True
        readers = self.readers_of(path)
        if Role.SOURCE in readers:
            return False
        if readers or is_test(path) or SNAPSHOT.search(f"/{path}"):
            return True
        # A test may read every file of a folder, unless the source does.
        around = [self._readers.get(p.split("/")[-1] + "/", set()) for p in parents(path)]
        return bool(around) and around[0] == {Role.TEST}

    @cached_property
    def _readers(self) -> dict[str, set[Role]]:
        """For each file name or `folder/` in a string of the code: tests, source, or both."""
        found: dict[str, set[Role]] = defaultdict(set)
        for path in filter(CODE.search, self._paths):
            role = Role.TEST if is_test(path) else Role.SOURCE
            for string in re.findall(r"""["'`]([^\s"'`]{1,200})["'`]""", self._read(path)):
                *folders, name = string.split("/")
                keys = [f"{folder}/" for folder in folders or [name]]
                if folders and re.fullmatch(r"\w[\w.-]*", folders[-1]):
                    keys.append(f"{folders[-1]}/{name}")
                elif folders or "." in name:
                    keys.append(name)
                for key in keys:
                    found[key].add(role)
        return found
