"""`shrink --commit`: from a large culprit to the lines that bring the symptom."""

import subprocess
from pathlib import Path

import pytest

from tests.story import CHAIN

pytestmark = pytest.mark.slow

CHECK = """for part in part*.sh; do . ./$part; done
[ "${rate-}" ] || [ "$uses" = 1 ] || { echo "error: rate is not defined" >&2; exit 1; }
[ "$uses$v4_30" != 22 ] || { echo "the total is short"; exit 1; }
"""


def commit(files):
    for name, text in files.items():
        Path(name).write_text(text)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["add", "."], [*author, "commit", "-qm", "Work"]):
        subprocess.run(["git", *words], check=True)


@pytest.fixture
def squashed(story):
    subprocess.run(["git", "init", "-q"], check=True)
    parts = {f"part{n}.sh": "".join(f"v{n}_{at}=1\n" for at in range(40)) for n in range(6)}
    commit({**parts, "part8.sh": "uses=1\n", "app.sh": CHECK})
    changed = {name: text.replace("0=1\n", "0=2\n") for name, text in parts.items()}
    commit({**changed, "part8.sh": "uses=2\n", "part9.sh": "rate=5\n"})
    story("open short --symptom short -- sh app.sh")
    return story


def test_bisect_leads_to_the_hunks_and_the_report_shows_only_those(squashed):
    reply = squashed(squashed("bisect --good HEAD~1")["next"][0])
    needed = [(hunk["path"], hunk["lines"]) for hunk in reply["needed"]]
    assert needed == [("part4.sh", [31]), ("part8.sh", [1]), ("part9.sh", [])]
    assert squashed(f'accept --chain "{CHAIN}"')["qualifiers"] == []
    report = Path("investigations/short/investigation-report.md").read_text()
    assert "+v4_30=2" in report and "v2_10" not in report
    assert "Which part of it" not in report and "removes" not in report


def test_at_the_end_of_the_budget_it_gives_the_fewest_so_far_and_goes_on(squashed):
    squashed("bisect --good HEAD~1")
    so_far = squashed("shrink --commit HEAD --runs 12", 1)
    assert so_far["next"][0] == "ruleout shrink --commit HEAD"
    assert so_far["ending"] == "unfinished" and "part4.sh:31" in so_far["places"]
    assert 3 < len(so_far["needed"]) < 26
    assert len(squashed("shrink --commit HEAD")["needed"]) == 3
    assert "HEAD~1^" in squashed.refused("shrink --commit HEAD~1", 2)["message"]
