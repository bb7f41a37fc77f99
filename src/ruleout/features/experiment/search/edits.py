"""A search for the parts of a fix that it needs."""

from collections.abc import Iterator, Sequence

from ruleout.calls import Call
from ruleout.case.proofs.searches import Items, Search
from ruleout.casework.experiments.baseline import Baseline
from ruleout.casework.experiments.changes import Taken
from ruleout.casework.observing.probing import Prober
from ruleout.errors import BadInput
from ruleout.features.experiment.search.space import Lead, Paring
from ruleout.gate.rule import Step
from ruleout.methods.experiment import Seen
from ruleout.running.sides import SideSetup
from ruleout.text import counted, decode, printable
from ruleout.worktree.errors import DoesNotApply
from ruleout.worktree.lines import split
from ruleout.worktree.ownership import own_edits, pieces, with_pieces


class Pieces(Paring):
    """The change between two snapshots, in its smallest parts."""

    def __init__(self, prober: Prober, baseline: Baseline, before: str, after: str):
        super().__init__(prober, baseline)
        self._before, self._after = self.identity = before, after
        self._pieces = pieces(baseline.tree, before, after)
        self.size = len(self._pieces)
        self.free = range(self.size)

    def _with(self, items: Items) -> str:
        chosen = {self._pieces[item] for item in items}
        tree = self.baseline.tree
        try:
            return with_pieces(
                tree, self._before, self._after, filter(chosen.__contains__, self._pieces)
            )
        except DoesNotApply:  # a file has become a folder, which needs the old one to go
            gone = (p for p in self._pieces if p in chosen or not tree.file(self._after, p.path))
            return with_pieces(tree, self._before, self._after, gone)

    def label(self, item: int) -> str:
        return self.place(item)

    def place(self, item: int) -> str:
        """The line is that of the file as it is now."""
        path, edit = self._pieces[item]
        earlier = (e for p, e in self._pieces[:item] if e and p == path)
        shift = sum(len(e.lines) - (e.end - e.start) for e in earlier)
        return f"{path}:{edit.start + shift + 1}" if edit else path

    def text(self, item: int) -> str:
        path, edit = self._pieces[item]
        old = self.baseline.tree.read(self._before, path)
        if edit is None or old is None or b"\0" in old:
            return "(the whole file)"
        signed = [b"-" + line for line in split(old)[edit.start : edit.end]]
        signed += [b"+" + line for line in edit.lines]
        return "\n".join(printable(decode(line).rstrip("\n")) for line in signed)


class Edits(Pieces):
    """All edits since the symptom showed, also those that a name has taken. Tests stay."""

    kind, wanted = "edits", Seen.ABSENT

    def __init__(self, prober: Prober, baseline: Baseline, paths: Sequence[str]):
        tree, (before, now) = baseline.tree, baseline.snapshots()
        baseline.products -= set(paths)
        patch, _ = own_edits(
            tree, before, baseline.fix_in(now, paths), {}, paths, list(baseline.products)
        )
        if not patch:
            raise BadInput(
                f"no file but tests has changed since {baseline.observation.label} showed the"
                " symptom. Write the fix first. If it was written before, show the symptom again"
                " with --since. " + " ".join(baseline.on_tests)
            )
        super().__init__(prober, baseline, before, tree.apply(before, patch))

    def setup(self, trial: Items) -> SideSetup:
        return SideSetup(self.baseline.with_manifests(self._with(trial), self._after))

    def headline(self, ending: str, found: Items) -> str:
        return {
            "needed": f"the fix needs {len(found):,} of {counted(self.size, 'edit')}",
            "never-shows": "the symptom no longer shows without your edits",
            "still-shows": "the symptom still shows with all of your edits",
            "broken": "the probe is broken, with all of your edits or with none",
        }[ending]

    def name(self, found: Items) -> str:
        return "needed_edits"

    def leads(self, search: Search) -> Iterator[Lead]:
        if search.ending == "needed":
            patch = self.baseline.tree.diff(self._before, self._with(search.found))
            yield Lead(Taken({"patch": patch.text, "shrunk": True}, ["edits"]))

    def remedy(self, ending: str, again: Call) -> Step:
        if ending == "never-shows":
            return Step(again, "if the probe runs a build or a server, first give it --setup")
        return Step(again, "once your edits remove the symptom")
