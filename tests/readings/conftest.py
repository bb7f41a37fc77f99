from pathlib import Path

import pytest

from tests.story import BASE, CHAIN


class Suspect:
    """A case that accepts `suspect` once its one check, `look`, shows `bad`."""

    def __init__(self, story):
        self.story = story.confirmed()

    def model(self, run, keys, source="production-db", code=0):
        predicts = f'[hypotheses.suspect]\nchain = "{CHAIN}"\npredicts = {{ look = "bad" }}'
        check = f"[checks.look]\nsource = '{source}'\notherwise = 'good'\nrun = '''{run} '''"
        return self.story.model(f"{BASE}\n{predicts}\n{check}\n{keys}\n", code)

    def check(self, run, keys, source="production-db"):
        """The reply to running the check."""
        self.model(run, keys, source)
        self.story("run build")
        return self.story("run look", None)

    def qualifiers(self):
        """Those of the verdict. None if `accept` is refused."""
        self.story.reviewed()
        found = self.story("accept suspect", None).get("qualifiers")
        assert (self.story.call("audit --strict")[0] == 0) == (found == [])
        return found


@pytest.fixture
def suspect(story):
    Path(".git").mkdir()
    return Suspect(story)
