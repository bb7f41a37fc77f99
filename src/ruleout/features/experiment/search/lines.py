"""A search for the lines of a file that the symptom needs."""

import os
import re
from collections.abc import Iterable, Iterator
from hashlib import sha256

from ruleout import limits
from ruleout.calls import Call, call
from ruleout.case.payloads.proofs import SwitchDetails
from ruleout.case.proofs.searches import Items, Search, items_in, spans
from ruleout.casework.experiments.baseline import Baseline
from ruleout.casework.experiments.changes import Taken
from ruleout.casework.observing.probing import Prober, showing_in
from ruleout.errors import BadInput
from ruleout.features.experiment.search.space import Lead, Paring
from ruleout.gate.rule import Step
from ruleout.methods.experiment import Seen
from ruleout.runners.signatures import words_in
from ruleout.running.sides import SideSetup
from ruleout.text import BOM, counted, encoding_of, printable
from ruleout.worktree.disk import read_file
from ruleout.worktree.paths import checked
from ruleout.worktree.snapshots import File

_TRIED_ALONE = 5


class Lined:
    """A file as it is now, cut into lines that keep their bytes. Git may ignore it."""

    def __init__(self, baseline: Baseline, path: str):
        self.path, self._baseline = checked(path), baseline
        place = f"{baseline.tree.root}/{path}"
        if os.path.islink(place) or not os.path.isfile(place) or not os.access(place, os.R_OK):
            raise BadInput(f"{path} is not a file that can be read. Check the path.")
        over = f"{path} is over the limit of {{:,}} {{}}. Cut it down by hand first."
        if os.path.getsize(place) > limits.SHRUNK_BYTES:
            raise BadInput(over.format(limits.SHRUNK_BYTES, "bytes"))
        self._mode, data = read_file(place)
        self.digest = sha256(data).hexdigest()[:4]  # too short to confirm a guess at the file
        codec = encoding_of(data)
        self._codec = codec, "surrogateescape" if codec == "utf-8" else "surrogatepass"
        try:
            text = data.decode(*self._codec)
        except UnicodeError:
            raise BadInput(f"{path} is not whole {codec.upper()}. Save it again.") from None
        self._mark = BOM * text.startswith(BOM)
        self._lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text.removeprefix(BOM))
        self.size = len(self._lines)
        if self.size > limits.SHRUNK_LINES:
            raise BadInput(over.format(limits.SHRUNK_LINES, "lines"))
        baseline.products.discard(path)

    def text(self, line: int) -> str:
        return printable(self._lines[line].rstrip("\r\n"))

    def content(self, lines: Iterable[int]) -> bytes:
        return "".join([self._mark, *(self._lines[line] for line in lines)]).encode(*self._codec)

    def setup(self, lines: Iterable[int]) -> SideSetup:
        file = File(self._mode, self.content(lines))
        return SideSetup(
            self._baseline.tree.with_files(self._baseline.snapshots()[0], {self.path: file})
        )

    def failing_tests(self) -> set[int]:
        """In a list of tests, the lines that run those which failed. They must stay."""
        tests = showing_in(self._baseline.observation).tests
        named = (
            (line, re.compile(rf"(?<![\w/]){re.escape(word)}(?!\w)"))
            for line, text in enumerate(self._lines if tests else ())
            if (word := text.strip().removeprefix("./").rstrip("/"))
            and tests
            and any(word in name for name in tests.failed)
            and re.search("(?i)test|spec", word)
        )
        return {line for line, word in named if tests and any(map(word.search, tests.failed))}

    def prober(self, prober: Prober) -> Prober:
        prober = prober.echoing(set(words_in("".join(self._lines))))
        return prober.with_fewer_tests() if self.failing_tests() else prober


def sides_of(
    prober: Prober, baseline: Baseline, change: SwitchDetails
) -> tuple[Prober, SideSetup, SideSetup]:
    file = Lined(baseline, change["in_file"])
    out = [number - 1 for number in items_in(change["line_numbers"])]
    if out[-1] >= file.size or (
        "\n".join(map(file.text, out)) != change["taken_out"]
        if "taken_out" in change
        else file.digest != change.get("file_digest")
    ):
        message = f"{file.path} has changed since those lines were found. Put it back, or search."
        raise BadInput(message, remedy=call("shrink", file.path))
    rest = sorted({*range(file.size)} - {*out})
    return file.prober(prober), file.setup(range(file.size)), file.setup(rest)


class Lines(Paring):
    kind, wanted = "lines", Seen.PRESENT
    doubt = (
        "Other lines bring it too. To find those, take these out and shrink again; to prove just"
        " these, let the probe read what --out writes."
    )

    def __init__(self, prober: Prober, baseline: Baseline, path: str):
        self.file = file = Lined(baseline, path)
        super().__init__(file.prober(prober), baseline)
        self.size, self._tests = file.size, file.failing_tests()
        self.free = [line for line in range(self.size) if line not in self._tests]
        if not self.free:
            has = "only the tests that failed" if self.size else "no line"
            raise BadInput(f"{path} has {has}, so there is nothing to take out.")
        self.identity = [path, file.setup(range(self.size)).snapshot]

    def setup(self, trial: Items) -> SideSetup:
        return self.file.setup(trial)

    def label(self, item: int) -> str:
        return f"{self.place(item)}: {self.text(item)}"

    def place(self, item: int) -> str:
        return f"{self.file.path}:{item + 1}"

    def text(self, item: int) -> str:
        return self.file.text(item)

    def headline(self, ending: str, found: Items) -> str:
        path = self.file.path
        alone = f"the symptom shows with no line of {path}"
        return {
            "needed": f"the symptom needs {len(found):,} of {counted(self.size, 'line')} of {path}",
            "none-needed": f"{alone} but the failing test's" if found else alone,
            "never-shows": f"the symptom does not show with the whole of {path}",
            "broken": f"the probe is broken with the whole of {path}",
        }[ending]

    def name(self, found: Items) -> str:
        last = max(line for line in found if line not in self._tests)  # the first may be a header
        return f"{os.path.basename(self.file.path)[:40]}_line_{last + 1}"

    def leads(self, search: Search) -> Iterator[Lead]:
        """The whole file, less the needed lines. One that the probe cannot do without stays."""
        if search.ending != "needed":
            return
        needed = [line for line in search.found if line not in self._tests]
        clean = {trial for trial, letter in search.runs if letter == "a"}
        out = [n for n in needed if spans(m for m in search.found if m != n) in clean] or needed
        yield self._lead(out, search)
        # Without a header, a few lines may be clean though the whole file is broken.
        for line in out[::-1][:_TRIED_ALONE] if out[1:] else ():
            yield self._lead([line], search)

    def _lead(self, out: list[int], search: Search) -> Lead:
        change: SwitchDetails = {
            "in_file": self.file.path,
            "line_numbers": spans(line + 1 for line in out),
            "taken_out": "\n".join(map(self.text, out)),
            "file_digest": self.file.digest,
            "shrunk": True,
        }
        which = f"line{'s' * (len(out) > 1)} {change['line_numbers']}"
        note = f"The change takes {which} out of the whole file." * (tuple(out) != search.found)
        return Lead(Taken(change, ["lines"]), [self.file.path], note)

    def remedy(self, ending: str, again: Call) -> Step:
        if ending == "none-needed":
            return Step(
                call("shrink", "FILE"), "the cause is elsewhere, or the probe reads another"
            )
        return Step(again, "once the file is as it was when the symptom showed")
