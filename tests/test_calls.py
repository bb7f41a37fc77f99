import shlex

import pytest

from ruleout.calls import call


def test_a_call_reads_as_its_command_line():
    step = call("observe", command="COMMAND", for_="symptom", ok_exit=0, trust=True, origin=None)
    assert step == "ruleout observe --for symptom --ok-exit 0 --trust -- COMMAND"
    assert step.because("why").flags == step.flags


@pytest.mark.parametrize("word", ["a b", "$(id)", "it's", 'a "b"', "`id`", "a\\b", "*", "a!", ""])
def test_any_word_stays_one_inert_word(word):
    step = call("model", word)
    assert shlex.split(step) == ["ruleout", "model", word]
    assert not (set(word) & set("$`!")) or step.endswith("'")
