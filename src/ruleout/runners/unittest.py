"""unittest. A hook reports each test. Its output is read where the hook cannot reach."""

import re
from collections.abc import Sequence

from ruleout.runners import hooked
from ruleout.runners.invocations import Invocation
from ruleout.runners.protocol import Runner
from ruleout.runners.results import FAILED, PASSED, SKIPPED, Test, add

_TEST = r"\w+ \([\w.]+\)"
_VALUED = r"-[kspt]|--(start-directory|pattern|top-level-directory|durations)"
_BARE = r"-[vqfcb]+|--(verbose|quiet|failfast|catch|buffer|locals)"


def dotted(name: str) -> str:
    """`test_a (m.C)` and `test_a (m.C.test_a)` are `m.C.test_a`. `setUpClass (m.C)` is `m.C`."""
    if not re.fullmatch(_TEST, name):
        return name
    method, where = name[:-1].split(" (")
    is_whole = where.endswith(f".{method}") or re.fullmatch(
        "(setUp|tearDown)(Class|Module)", method
    )
    return where if is_whole else f"{where}.{method}"


class Unittest(Runner):
    NAME = "unittest"
    PROGRAM = "-m unittest"
    SIGNS = ("Ran ", " ... ", "FAIL: ", "ERROR: ")
    variables = staticmethod(hooked.python_variables)
    _running = _failing = ""
    _total: int | None = None

    def read(self, line: str) -> None:
        total, self._total = self._total, None
        if total is not None and re.match("OK|FAILED|NO TESTS RAN", line):
            said = {word: int(n) for word, n in re.findall(r"(\w[\w ]*)=(\d{1,9})", line)}
            skipped = said.get("skipped", 0) + said.get("expected failures", 0)
            failed = max(0, said.get("failures", 0) + said.get("errors", 0) - len(self.unbuilt))
            passed = max(0, total - skipped - failed - len(self.unbuilt))
            self.count(f"{passed} passed, {failed} failed, {skipped} skipped")
        elif found := re.match(r"Ran (\d{1,9}) tests? in [\d.]+s", line):
            self._total, self._failing = int(found[1]), ""
        elif found := re.match(r"ERROR: \S+ \(unittest\.loader\._FailedTest\.?([\w.]*)", line):
            self.unbuilt[f"{(found[1] or line.split()[1]).replace('.', '/')}.py"] = None
            self._failing = ""
        elif found := re.match(rf"(?:FAIL|ERROR|UNEXPECTED SUCCESS): ({_TEST})", line):
            self._failing = dotted(found[1])
            add(self.tests, Test(self._failing, FAILED))
        elif self._failing:
            if found := re.match(r"(?:\w+\.)*(\w+(?:Error|Exception))(?::|$)", line):
                self.explain(self._failing, found[1])
        else:
            self._verbose(line)

    def _verbose(self, line: str) -> None:
        """A docstring, or what the test prints, puts the result on a later line."""
        if found := re.match(_TEST, line):
            self._running = dotted(found[0])
        ending = r"(?:^| \.\.\. )(?:(ok)$|skipped ['\"]|expected failure$)"
        if self._running and (found := re.search(ending, line)):
            add(self.tests, Test(self._running, PASSED if found[1] else SKIPPED))
            self._running = ""

    @staticmethod
    def only(call: Invocation, tests: Sequence[Test]) -> list[str] | None:
        names = [test.name for test in tests]
        if _discovers(call):
            patterns = (pattern for name in names for pattern in (f"*{name}", f"*{name}.*"))
            return [*call.without("-k", ".*"), *(f"-k{pattern}" for pattern in patterns)]
        if not all(test.file for test in tests):
            return None  # a doctest has the name of its function, which would then be called
        options = call.options(_VALUED, _BARE, without="-k")
        return None if options is None else [*options, *names]

    @staticmethod
    def only_files(call: Invocation, files: Sequence[str]) -> list[str] | None:
        if _discovers(call):
            modules = (file.rpartition("/")[2].removesuffix(".py") for file in files)
            return [*call.without("-k", ".*"), *(f"-k*{module}.*" for module in modules)]
        options = call.options(_VALUED, _BARE, without="-k")
        return None if options is None else [*options, *map(call.path, files)]

    @staticmethod
    def keep_going(call: Invocation) -> list[str] | None:
        words = (re.sub(r"^(-[vqcb]*)f(?=[vqcb]*$)", r"\1", word) for word in call.args)
        return [word for word in words if word not in ("-", "--failfast")]


def _discovers(call: Invocation) -> bool:
    """Then modules may be found from another folder, and their names alone would not import."""
    return call.args[:1] == ["discover"]
