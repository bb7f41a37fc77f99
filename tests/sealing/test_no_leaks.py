"""Markers planted in all that is captured reach nothing that would be committed or posted."""

import random
from pathlib import Path

import pytest

from tests.proof.bugs import CHAIN, commit, edit, git, plant, write
from tests.proof.conftest import seeded_coin  # noqa: F401
from tests.story import MODEL

FAILS = '[ $a = good ] || { cat "$PLANTED/stdout"; cat "$PLANTED/stderr" >&2; exit 1; }'
# Each is a form that ruleout reads something from, or quotes.
FORMS = (
    "{}",
    "error: {} was refused",
    "7 rows, 0 of {}",
    "{}.internal:5432",
    'File "{}.py", line 3',
)


class Markers:
    def __init__(self, seed, folder):
        self.dice, self.folder, self.made = random.Random(seed), folder, []

    def new(self):
        """Plain letters, which no pattern would mask."""
        self.made.append("".join(self.dice.choices("bcdfghjklmnpqrstvwxz", k=11)))
        return self.made[-1]

    def text(self):
        return "".join(form.format(self.new()) + "\n" for form in self.dice.sample(FORMS, 5))

    def file(self, name, text=None):
        (self.folder / name).write_text(text or self.text())
        return f'"$PLANTED/{name}"'

    def found_in(self, *places):
        files = [file for p in map(Path, places) for file in (p, *p.rglob("*")) if file.is_file()]
        data = {str(file): file.read_bytes() for file in files}
        return {(name, m) for name, held in data.items() for m in self.made if m.encode() in held}


def opened(story, markers, script=FAILS, flags=""):
    # The run also writes a file whose name comes from the data.
    plant(f'touch "$(cat {markers.file("name", markers.new())}).out"\n{script}')
    story(f'open bug --symptom "it fails" {flags} -- bash app.sh')


def experiment(story, markers):
    opened(story, markers, flags="--match refused --kind local-ci")
    story("kind local-ci --off")
    edit("a=bad", "a=good")
    write("customers.csv", markers.text())
    story(f"try fix --edits {CHAIN}")
    story("accept")


def bisection(story, markers):
    plant(FAILS, "a=good\n")
    good = git("rev-parse", "HEAD")
    for name, text in (("notes", "one"), ("settings", "a=bad\n"), ("notes", "two")):
        write(name, text)
        commit()
    story('open bug --symptom "it fails" -- bash app.sh')
    story(f"bisect --good {good}")
    story(f"accept {CHAIN}")


def shrink(story, markers):
    rows = [markers.new() for _ in range(6)]
    rows[3] += " poison"
    write(".gitignore", "rows\n")
    write("rows", "\n".join(rows) + "\n")
    opened(story, markers, "! grep poison rows")
    assert story("shrink rows")["needed"] == [rows[3]]
    story(f"accept {CHAIN}")


def accounting(story, markers):
    plant()
    ids = markers.file("ids", "".join(f"{markers.new()}\n" for _ in range(30)))
    query = markers.file("query", f'cat {ids}; echo "warning: {markers.new()}" >&2')
    other = markers.file("other", f"sort {ids}")
    story(
        ["open", "bug", "--symptom=lost", "--source=production-db", "--lists", "--", f"sh {query}"]
    )
    story(["observe", "--source", "production-logs", "--", f"cat {markers.file('witness')}"])
    story(["account", "queue", "--chain=a -> b -> c -> d", "--witness=E2", "--", f"sh {other}"])
    story('accept --alternative "never sent"')


def elimination(story, markers):
    plant()
    write(".gitignore", "world\n")
    story.world(symptom=markers.text())
    story.confirmed().model(MODEL.replace("cat world/build", "sh world/noisy"))
    story.world(noisy='cat world/build; cat "$PLANTED/stderr" >&2')
    story.run_all().reviewed()("accept")


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("prove", [experiment, bisection, shrink, accounting, elimination])
def test_no_marker_would_be_committed(story, prove, seed, scratch, tmp_path_factory, monkeypatch):
    markers = Markers(f"{prove.__name__} {seed}", tmp_path_factory.mktemp("planted"))
    monkeypatch.setenv("PLANTED", str(markers.folder))
    for name in ("stdout", "stderr", "pasted"):
        markers.file(name)
    prove(story, markers)
    look = ["observe", "--source", "production-logs"]
    story([*look, "--file", str(markers.folder / "pasted")])
    story([*look, "--text", markers.text()])
    story([*look, "--", 'cat "$PLANTED/stderr" >&2; exit 3'], None)
    story("note 'over to you'")
    (folder,) = (each.parent for each in Path("investigations").glob("*/seal"))
    story(f"report --html {folder}/report.html")
    story(f"materialize {folder}/again")
    story("export investigations/copy.jsonl")
    assert len({marker for _, marker in markers.found_in(".ruleout")}) >= 15
    assert markers.found_in("investigations") == set()
    verdict = story("status")["verdict"]

    git("add", "investigations")
    git("commit", "-qam", "the case")
    clone = tmp_path_factory.mktemp("clone")
    git("clone", "-q", ".", str(clone))
    monkeypatch.chdir(clone)
    assert story("verify")["ok"] and story("status")["verdict"] == verdict
    result = story("recheck --trust --summary summary.md", None)["cases"][0]["result"]
    if prove is experiment:
        assert result == "holds"
        # A probe that cannot start is quoted in the log, and must not be in the summary.
        markers.file("stderr", f"usage: {markers.new()}\n")
        write("app.sh", 'cat "$PLANTED/stderr" >&2; exit 1')
        assert markers.made[-1] in story.text("recheck --trust --summary broken.md", 1)
    story("note 'carrying on'")
    assert story("verify")["ok"]
    assert markers.found_in("investigations", "summary.md", "broken.md") == set()
