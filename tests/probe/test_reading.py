"""Each way of reading a run: the symptom is shown with one script, and another is then read."""

import pytest

from tests.probe.conftest import write

MATCH, NUMBER = "--match '10346 == 5173'", "--number '> 0'"
SHOWS = {
    "": "echo wrong; exit 1",
    MATCH: "echo 'assert 10346 == 5173'; exit 1",
    NUMBER: "echo 96",
    "--number '> 0' --extract lost": """echo '{"lost": 96, "ms": 0}'""",
    "--seconds '> 0.2'": "sleep 0.3",
    "--exit 3": "exit 3",
    "--exit 124 --timeout 0.3": "sleep 5",
    "--lists": "echo a1; echo b2",
}
NO_TESTS = "echo 'no tests ran in 0.01s'"


@pytest.mark.parametrize(
    ("how", "script", "seen"),
    [
        ("", "echo wrong by 3; exit 1", "present"),
        ("", "echo other words; exit 1", "present"),
        ("", "echo error: other words; exit 1", "broken"),
        ("", "echo fine", "absent"),
        ("", "exit 2", "broken"),
        ("", "nosuchprogram", "broken"),
        ("", "nosuchprogram; echo fine", "broken"),
        ("", "python3 -c 'open(\"missing\")'", "broken"),
        ("", "kill -9 $$", "broken"),
        ("", "python3 -c 'import nosuchmodule'", "broken"),
        ("", "python3 -c 'x = ('", "broken"),
        ("", "echo 'a.c:3:5: error: expected expression' >&2; exit 1", "broken"),
        ("", NO_TESTS, "broken"),
        (MATCH, "echo 10346 == 5173 >&2", "present"),
        (MATCH, "echo 10346 == 5173; kill -SEGV $$", "present"),
        (MATCH, "echo fine", "absent"),
        (MATCH, "echo another failure; exit 1", "broken"),
        (MATCH, NO_TESTS, "broken"),
        (NUMBER, "echo lost: 3", "present"),
        (NUMBER, "echo 3; exit 1", "present"),
        (NUMBER, "echo 0", "absent"),
        (NUMBER, "echo 0; exit 1", "broken"),
        (NUMBER, "echo step 1; python3 -c '1/0'", "broken"),
        (NUMBER, "echo connection refused", "broken"),
        (NUMBER, "true", "broken"),
        ("--number '> 0' --extract lost", """echo '{"lost": 0, "ms": 9}'""", "absent"),
        ("--number '> 0' --extract lost", """echo '{"ms": 0}'""", "broken"),
        ("--seconds '> 0.2'", "sleep 0.3", "present"),
        ("--seconds '> 0.2'", "true", "absent"),
        ("--seconds '> 0.2'", "exit 1", "broken"),
        ("--exit 3", "true", "absent"),
        ("--exit 3", "exit 1", "broken"),
        ("--exit 124 --timeout 0.3", "sleep 5", "present"),
        ("--exit 124 --timeout 0.3", "true", "absent"),
        ("--lists", "echo c3", "present"),
        ("--lists", "echo; echo ' '", "absent"),
        ("--lists", "echo a | grep b", "absent"),
        ("--lists", "echo 'could not connect' >&2", "broken"),
        ("--lists", "echo a1; exit 2", "broken"),
    ],
)
def test_a_run_is_read(opened, prober, how, script, seen):
    assert opened(SHOWS[how], how)["symptom"] == "present"
    write("probe.sh", script)
    run = prober().run()
    assert run.seen == seen
    assert bool(run.why) == (seen == "broken")


def test_a_count_of_zero_from_grep_is_an_answer(story, prober):
    write("log", "ERROR")
    story("open c --symptom wrong --number '> 0' -- grep -c ERROR log")
    write("log", "fine")
    assert prober().run()[:2] == ("absent", 0)


def test_a_crash_is_a_failure_like_any_other(opened):
    assert opened("python3 -c 'import os; os.abort()'")["symptom"] == "present"


def test_a_limit_shorter_than_the_probes_own_is_no_hang(opened, prober):
    opened("sleep 5", "--exit 124 --timeout 0.3")
    assert prober().run(seconds=0.05).seen == "broken"


def test_the_environment_and_the_words_reach_the_run(opened, prober, monkeypatch):
    monkeypatch.setenv("FAULT", "1")
    opened('[ -z "$FAULT" ] || [ "$1" = --safe ]')
    runs = [prober().run(), prober().run({"FAULT": None}), prober().run(args="--safe")]
    assert [run.seen for run in runs] == ["present", "absent", "absent"]


def test_all_that_a_run_says_is_masked(opened, prober, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "Zk8qP2vX7mN4tR9w")
    opened("exit 1")
    write("probe.sh", 'echo "ImportError: $DB_PASSWORD" >&2; exit 1')
    run = prober().run()
    assert "ImportError: [masked:" in run.why and "ImportError: [masked:" in run.excerpt()


def test_a_list_is_given_whole_and_never_stored(opened, prober, story):
    script = "seq 100000 | sed 's/.*/patient&@example.com/'"
    assert "100,000 ids, such as pa******@*******.**m" in str(opened(script, "--lists"))
    assert len(prober().run().ids) == 100_000
    write("probe.sh", script + "; exit 2")
    assert "patient" not in str(story("observe --again E1")) + str(story("show E1"))
    assert "patient" not in str(story("show E2"))


def test_another_exception_is_another_failure(opened, prober):
    opened("python3 -c '{}[1]'")
    write("probe.sh", "python3 -c '{}[2]'")
    assert prober().run().seen == "present"
    write("probe.sh", "python3 -c 'mistyped'")
    assert prober().run().why == "it failed with NameError, not KeyError."


def test_a_zero_that_came_with_an_error_is_in_doubt(opened, story):
    reply = opened("echo 'ERROR:  permission denied' >&2; echo 0", "--number '== 0'")
    assert "error on stderr: `ERROR: permission denied`. If that" in reply["notes"][-1]
    assert "read_by: --number == 0" in story.text("show E1")


@pytest.mark.parametrize(
    ("output", "doubted"),
    [
        (r"9600\nTime: 0.331 ms", True),
        ("9600 lost in 3 s", True),
        ("lost: 12", False),
        (r"scanned 4000 rows\n12", False),
        ("12 lost of 40", False),
    ],
)
def test_another_number_that_reads_otherwise_is_a_doubt(opened, prober, output, doubted):
    opened("echo 96", "--number '> 50'")
    write("probe.sh", f"printf '{output}'")
    assert bool(prober().run().doubt) == doubted
