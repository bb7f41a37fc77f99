"""An interpreter's speed-up that was mostly a compiler regression in its baseline.

Source: Nelson Elhage, https://blog.nelhage.com/post/cpython-tail-call/
"""

from tests.incidents.incident import assumption, check, hypothesis

FASTER = "the new interpreter wins"
MODEL = (
    assumption("fair_baseline", "The old interpreter runs at full speed", "old_on_18", "level"),
    hypothesis(
        "slow_baseline",
        f"clang 19 limits duplication -> dispatch is merged -> the old loop slows -> {FASTER}",
        negates="fair_baseline",
        predicts={"jumps": "merged", "limit_raised": "restored", "compiler_patched": "restored"},
    ),
    hypothesis(
        "noise",
        f"one machine is odd -> timings scatter -> the mean shifts -> {FASTER}",
        predicts={"second_machine": "differs"},
    ),
    hypothesis(
        "large_gain",
        f"tail calls replace jumps -> dispatch gets far cheaper -> 10% is saved -> {FASTER}",
        predicts={"against_18": "large", "both_on_18": "large"},
    ),
    hypothesis(
        "small_gain",
        f"tail calls replace jumps -> the code is a little better -> 1-5% is saved -> {FASTER}",
        predicts={"against_18": "small"},
    ),
    hypothesis(
        "jumps_explain_all",
        f"jumps are merged -> branches are mispredicted -> any such loop loses 10% -> {FASTER}",
        predicts={"plain_switch": "as_slow"},
    ),
    check("old_on_18", "reproduction", ["level", "faster"]),
    check("second_machine", "reproduction", ["agrees", "differs"], otherwise="agrees"),
    check("against_18", "reproduction", ["large", "small", "none"], otherwise="none"),
    check(
        "jumps",
        "reproduction",
        {"merged": {"number": "< 10"}, "many": {}},
        otherwise="many",
        extract={"match": r"clang 19: (\d+)"},
    ),
    check("limit_raised", "experiment", ["restored", "unchanged"], otherwise="unchanged"),
    check("plain_switch", "experiment", ["as_slow", "barely_slower"]),
    check("compiler_patched", "experiment", ["restored", "unchanged"], otherwise="unchanged"),
    check(
        "both_on_18",
        "reproduction",
        ["large", "small"],
        how="Build the new design with clang 18, which lacks a feature that it needs",
        available=False,
    ),
)


def test_a_mismatched_baseline_and_a_small_real_gain(case):
    case.do('open speed-up --symptom "The tail-call interpreter is 10-15% faster: too much"')
    case.do('scope --layer metric --query "the benchmark suite"')
    case.do('observe --for symptom --source document --text "upstream reports 10-15%"')
    assert "TC19" in case.modelled(*MODEL, code=1), "a published figure is not a measurement"
    case.captures(
        "bench", "10% faster on distributed builds", "--for symptom --source reproduction"
    )
    case.modelled(*MODEL)

    # The same figure, read as proof of the design: but its baseline shares the bad compiler.
    reading = case(
        'observe --for large_gain --source reproduction --text "a third party also gets 10%"'
        ' --rests-on E2 --baseline "id=old,repo=same,trigger=same,config=slowed by clang 19"'
    )
    assert reading["reliability"] == "interpreted"

    case.sees("old_on_18", "faster")
    case.sees("second_machine", "agrees")
    assert case.status["assumptions"] == {"fair_baseline": "false"}
    assert case.statuses["noise"] == "rejected"
    case.do("accept slow_baseline", 1)

    assert "not available" in case.do("run both_on_18", 1)
    assert "both_on_18" not in case.do("next")
    case.sees("against_18", "small")
    assert case.statuses["large_gain"] == "rejected"
    assert case.candidates == ["slow_baseline + small_gain"]

    case.sees("jumps", "332 under clang 18; under clang 19: 3")
    case.sees("limit_raised", "restored", "--computation-method exact-local --residual 2%")
    assert case.statuses["jumps_explain_all"] == "weakened"
    case.sees("plain_switch", "barely_slower")
    assert case.statuses["jumps_explain_all"] == "rejected"
    case.sees("compiler_patched", "restored")

    case.weighs("The benchmarks changed. No: every build ran the same suite")
    assert case.failing == ["TC19", "TC32"]
    case.do('taint E3 --reason "it repeats the first comparison, with the same slow baseline"')
    case.do('note --doubt "Merged jumps do not explain the whole size of the regression"')
    case.do("accept")
    assert case.verdict == ("accepted", ["slow_baseline", "small_gain"], [])
    for doubt in ("whole size of the regression", "residual of 2%", "cannot be made today"):
        assert doubt in case.report
