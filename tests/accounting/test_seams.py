"""Where an accounting meets an experiment, a taint, other evidence and a search."""

import html
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from ruleout.shell.commands import command_key, command_line
from tests.accounting.incident import WEIGHED, events, save
from tests.story import CHAIN

LOST = events((0, 100))


@pytest.mark.parametrize("first", ["accounting", "experiment"])
def test_each_proof_that_holds_is_listed_whichever_came_first(incident, first):
    listing = f'test -n "$OFF" || {save("lost", LOST)}'
    incident(f"open lost --symptom lost --lists -- '{listing}'")
    witness = incident("observe --source reproduction -- echo dropping")["id"]

    def accounting():
        incident.account("everything", events((0, 900)))
        return incident.account("queue", LOST, f"--witness {witness}")

    def experiment():
        return incident(f'try queue --chain "{CHAIN}" --env OFF=1')

    before, after = (accounting, experiment) if first == "accounting" else (experiment, accounting)
    before()
    assert incident("accept")["proof"] == [first]
    assert after()["next"] == ["ruleout accept"]
    assert incident("accept")["proof"] == ["experiment", "accounting"]
    assert "confirmed by experiment and accounting" in incident.text("status")
    assert "ruleout accept" not in incident("status")["next"]
    incident("audit --strict --require accounting")
    incident(f"taint {witness} --reason wrong")
    assert "accounting" not in incident("status")["proof"]


def test_a_withdrawn_list_leads_to_another_that_is_not_recorded(incident):
    incident.lost(LOST)
    incident.witnessed("queue", LOST)
    incident.accepted()
    (step,) = incident('taint E1 --reason "a stale replica"')["next"]
    assert step == "ruleout observe --for symptom --source production-db --lists -- COMMAND"
    assert "model-solved" not in incident.text("status")
    incident(step.replace("COMMAND", save("fresh", LOST)))
    incident("account queue")
    assert incident.accepted() == []
    assert LOST[0] not in Path("investigations/lost/case.jsonl").read_text()


def test_a_probe_that_listed_nothing_is_mended_as_a_list(incident):
    opening = "open lost --symptom lost --source production-db --lists -- true"
    assert "--lists" in incident(opening, 1)["next"][0]


def test_a_command_that_quotes_ids_is_pointed_out_before_a_commit(incident):
    forgetful = f"open lost --symptom lost --source production-db -- {save('lost', LOST)}"
    (step,) = incident(forgetful, 1)["next"]
    assert "--lists" in step
    incident(step.replace("COMMAND", "cat lost.txt"))
    typed = incident(f'account few --chain "{CHAIN}" -- echo {LOST[0]}')
    assert "E3 quotes 1 of the ids" in str(typed["notes"])
    incident.witnessed("queue", LOST)
    for line in ("note handover", f"accept {WEIGHED}"):
        said = incident.text(line)
        assert "E3 quotes 1 of the ids" in said and "E1 quotes" not in said
    incident("redact E3 --reason personal")
    assert "quotes" not in incident.text("accept")
    assert LOST[0] not in Path("investigations/lost/case.jsonl").read_text()


def test_a_list_leads_to_accounting_for_a_hypothesis_by_hand(incident):
    incident.lost(LOST)
    reply = incident(f'hypothesis queue --chain "{CHAIN}" --falsifier "it is never full"')
    assert reply["next"] == ["ruleout account queue -- COMMAND"]


def test_words_to_search_for_need_no_quotes(incident):
    incident.lost(LOST)
    found = incident("search lost --limit 3 events")
    assert (found["query"], found["total"]) == ("lost events", 1)
    assert "no flag --limt" in incident.refused("search lost events --limt 3", 2)["message"]


@pytest.mark.parametrize("word", ["cur='JPY' and n=*", "'$HOME' `id`", 'it\'s \\ "so"!', "'\n'"])
def test_a_word_with_apostrophes_reaches_the_program_whole(word):
    words = ["printf", "%s", word]
    line = command_line(words)
    assert subprocess.check_output(["sh", "-c", line], text=True) == word
    assert command_key(line) == command_key(shlex.join(words))


def test_the_page_shows_the_probe_and_each_query_as_they_were_typed(incident):
    incident.lost(LOST)
    incident(f"""account queue --chain "{CHAIN}" -- grep -v "cur='JPY'" lost.txt""")
    incident("report --html page.html")
    card = re.search(r'(?s)<section id="accounting">.*?</section>', Path("page.html").read_text())
    shown = re.findall(r'<pre class="command">(.*?)</pre>', html.unescape(card[0]))
    assert shown == ["cat lost.txt", """grep -v "cur='JPY'" lost.txt"""]


def test_a_key_in_a_query_is_masked(incident):
    incident.lost(LOST)
    incident(f"""account queue --chain "{CHAIN}" -- grep -v "api_key='Hunter2abc9Xq'" lost.txt""")
    incident("note handover")
    assert "Hunter2abc9Xq" not in Path("investigations/lost/case.jsonl").read_text()


@pytest.mark.parametrize(
    ("command", "qualifiers"),
    [("'grep -Ff left.txt all.txt | sort'", ["doubtful"]), ("cat same.txt", [])],
)
def test_the_saved_unexplained_ids_are_no_prediction(incident, command, qualifiers):
    incident.lost(LOST)
    incident.witnessed("queue", LOST[:70])
    with open("left.txt", "w") as out:
        words = [sys.executable, "-m", "ruleout", "account", "--unexplained"]
        subprocess.run(words, stdout=out, check=True)
    save("all", events((0, 900)))
    save("same", LOST[70:])
    assert Path("same.txt").read_text() == Path("left.txt").read_text()
    incident(f'account size --chain "{CHAIN}" --witness {incident.see("long")} -- {command}')
    assert incident.accepted() == qualifiers
