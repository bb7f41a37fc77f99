"""The two sides of a bundle that git could not merge.

They are asked of git, since the file with its markers also holds lines that git merged by itself,
and so is neither side's signed text.
"""

import os

from ruleout.casework.sealing import MERGE
from ruleout.errors import Damage
from ruleout.ledger.signing.bundles import Bundle, read_bundle
from ruleout.probes.switching.repository import run_git
from ruleout.project import Project, shown
from ruleout.text import decode


def sides_of(project: Project, file: str) -> list[Bundle]:
    """From the index; or, if the markers were added or even committed, from the commits."""
    folder, name = os.path.split(file)

    def git(*words: str) -> str:
        return decode(run_git(folder, words, b"", os.environ).stdout)

    last = git("log", "-1", "--format=%H", "--", name).strip()
    for revisions in (
        (":2", ":3"),
        ("HEAD", "MERGE_HEAD"),
        ("HEAD", "REBASE_HEAD"),
        (f"{last}^1", f"{last}^2"),
    ):
        texts = [git("cat-file", "blob", f"{revision}:./{name}") for revision in revisions]
        if all(text and "\n<<<<<<<" not in f"\n{text}" for text in texts):
            try:
                return [read_bundle(text) for text in texts]
            except Damage as error:
                raise Damage(
                    f"one side of {shown(project, file)} is damaged: {error.message}."
                ) from None
    where = shown(project, file)
    raise Damage(
        f"{where} holds conflict markers, and git no longer has its two sides. For each, run"
        f" `git show COMMIT:./{where} > side.jsonl` and `{MERGE} side.jsonl`. Then delete that"
        " bundle and its seal, and run `ruleout note` again."
    )
