import pytest

from ruleout.errors import BadInput
from ruleout.shell.arguments import with_words


@pytest.mark.parametrize(
    "marked",
    [
        "sh app.sh@ | cat",
        "cat in | ./app 2>&1@ | grep -q 'a|b'",
        "cd sub && A=1 pytest $(cat list)@",
        "make && ./test@ || exit 1",
        "./app &> log@; echo $?",
        "./app@ # a remark",
        "grep -q x file@",
        "make check@ | tail",
        "sh -c './app@ | cat'",
        "cd sub && sh -c './app@ | cat'",
    ],
)
def test_words_reach_the_program_meant(marked):
    assert with_words(marked.replace("@", ""), "-x") == marked.replace("@", " -x")


@pytest.mark.parametrize(
    "command",
    [
        "./app | ./check",
        "./app > out && ./check out",
        'test "$(./app)" = 1',
        "for n in 1 2; do ./app; done",
        "(cd sub; ./app)",
        "cat file | grep x",
    ],
)
def test_they_are_refused_where_that_is_unclear(command):
    with pytest.raises(BadInput, match="--env ARGS="):
        with_words(command, "-x")
