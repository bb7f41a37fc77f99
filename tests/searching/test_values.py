"""`bisect --over`."""

from pathlib import Path

from tests.proof.bugs import CHAIN
from tests.searching.histories import opened

INSTALL = """--setup '[ "$RULEOUT_VALUE" != 3 ] && echo "$RULEOUT_VALUE" > installed'"""
PROBE = """bash -c '[ "$(cat installed)" -lt 6 ]'"""


def test_releases_are_installed_in_turn_and_the_last_is_left(story):
    Path("installed").write_text("9\n")
    opened(story, PROBE)
    found = story(f"bisect --over 1,2,3,4,5,6,7,8,9 {INSTALL} --runs 12", 1)
    assert (found["culprit"], found["result"]) == ("6", "undecided")
    assert Path("installed").read_text() == "9\n"
    assert story(found["next"][0])["result"] == "removes"
    assert Path("installed").read_text() == "9\n"
    assert story.text(f"accept {CHAIN}").startswith("Accepted value_6: confirmed by experiment")


def test_a_value_that_cannot_be_installed_gives_a_range(story):
    Path("installed").write_text("9\n")
    opened(story, PROBE)
    assert story(f"bisect --over 1,2,3,7,9 {INSTALL}")["range"] == ["3", "7"]
    found = story(f"bisect --over 3,7 {INSTALL}", 1)
    assert found["ending"] == "good-broken" and "set-up exited 1" in found["notes"][0]


def test_the_probe_may_read_the_value_itself_and_it_stays_text(story):
    odd = "it's $(touch ran) <b>"
    opened(story, """bash -c '[ "${RULEOUT_VALUE:0:1}" = a ]'""")
    found = story(["bisect", "--over", f"a1\na2\r\n{odd}\nz'z\n", "--setup", "true # nothing"])
    assert (found["culprit"], found["result"]) == (odd, "removes")
    assert not Path("ran").exists()


def test_a_value_that_reaches_nothing_is_found_out(story):
    opened(story, "false")
    found = story("bisect --over 1,2,3", 1)
    assert found["ending"] == "good-shows" and "$RULEOUT_VALUE" in found["steps"][0]["why"]


def test_the_runs_on_one_value_never_count_for_another(story):
    opened(story, """bash -c '[ "$RULEOUT_VALUE" = 1 ]'""")
    assert story("bisect --over 1,2")["result"] == "removes"
    while (found := story("bisect --over 1,3 --runs 2", 1))["experiment"] is None:
        pass
    assert found["result"] == "undecided"
