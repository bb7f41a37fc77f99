import os

from ruleout.shell.trial import TIMED_OUT, Trial, run


def test_a_trial_has_its_own_folder_and_environment(scratch, monkeypatch):
    (scratch / "a b").mkdir()
    monkeypatch.setenv("KEPT", "kept")
    monkeypatch.setenv("DROPPED", "here")
    command = 'echo "${PWD##*/} $KEPT $ADDED ${DROPPED-gone}"; echo "password=hunter2x9" >&2'
    with run(Trial(command, "a b", environment={"ADDED": "added", "DROPPED": None})) as ran:
        assert "".join(ran.chunks()) == "a b kept added gone\n"
        assert ran.stderr.text() == "password=hunter2x9\n"
    assert os.environ["DROPPED"] == "here" and "ADDED" not in os.environ
    assert sorted(path.name for path in scratch.iterdir()) == ["a b"]


def test_a_trial_has_its_own_time_limit():
    with run(Trial("sleep 30", ".", seconds=0.1)) as ran:
        assert (ran.exit_code, ran.timed_out) == (TIMED_OUT, True)
