"""Federation members turned away for not matching a version that was itself out of date.

Source: the mybinder.org team,
https://github.com/jupyterhub/mybinder.org-deploy/blob/95860dbcba2031b930020dbd856e76cd37ba34c8/docs/source/incident-reports/2022-01-27-prime-version.md
"""

from tests.incidents.incident import assumption, check, hypothesis, table

IDLE = "the members get no traffic"


def shows(outcome, when, other):
    return {outcome: {"match": outcome, "when": when}, other: {"match": other}}


MODEL = (
    "max_causes = 2",
    'symptom = "unhealthy or behind or stale"',
    table(
        "vars", **dict.fromkeys(("unhealthy", "behind", "old", "skips", "full", "stale"), "bool")
    ),
    table("rules.causal", reference="stale == (old or (skips and full))"),
    assumption("members_healthy", "The members are otherwise healthy", "reason", "version"),
    hypothesis(
        "members_unhealthy",
        f"members fail a probe -> the redirector drops them -> one cluster is left -> {IDLE}",
        negates="members_healthy",
        when="unhealthy",
    ),
    hypothesis(
        "members_behind",
        f"members miss the deploy -> their version is old -> they are dropped -> {IDLE}",
        when="behind",
        falsifier="older_side",
    ),
    hypothesis(
        "old_pod",
        f"an old pod survives -> it reports the old version -> members seem wrong -> {IDLE}",
        when="old",
        falsifier="old_pod_requests",
    ),
    hypothesis(
        "refresh_skipped",
        f"full clusters are not asked -> the version is kept -> members seem wrong -> {IDLE}",
        when="skips",
        falsifier="recovery",
    ),
    hypothesis(
        "primary_full",
        f"the primary is at quota -> it counts as full -> its new version is missed -> {IDLE}",
        when="full",
        falsifier="quota",
    ),
    check("reason", "production-logs", ["version", "other"]),
    check("older_side", "production-logs", shows("members", "behind", "primary")),
    check("old_pod_requests", "production-logs", shows("some", "old", "none")),
    check("quota", "production-metrics", shows("reached", "full", "below")),
    check("recovery", "production-metrics", shows("as_load_fell", "skips", "unrelated")),
)


def test_a_bug_and_a_state_together_and_one_log_view_distrusted(case):
    case.do('open no-traffic --symptom "For some hours, only the primary cluster got traffic"')
    case.do(
        'scope --layer metric --query "launches by cluster" --gap "the status page omits versions"'
    )
    # It is over by now, but the metrics keep it.
    none = '--for symptom --number "== 0" --source production-metrics --age 12h'
    case.captures("launches", "members: 0", none)
    case.modelled(*MODEL)
    assert "refresh_skipped" not in case.candidates, "the bug does nothing alone"

    case.sees("reason", "version")
    case.sees("older_side", "primary")
    assert {case.statuses[h] for h in ("members_unhealthy", "members_behind")} == {"rejected"}
    assert {"old_pod", "primary_full + refresh_skipped"} <= set(case.candidates)

    case.sees("old_pod_requests", "none", "--origin container-view")
    assert case.candidates == ["primary_full + refresh_skipped"]
    case.captures(
        "pod_view",
        "no old pod here either, but many entries are missing",
        "--for old_pod --source production-logs --origin pod-view --absence-sources 1/2",
    )
    assert case("show E5")["fields"]["reliability"].startswith("inferred")

    # Distrusting every log would undo the case. Distrusting the faulty view undoes nothing.
    case.do('taint --source production-logs --reason "the logs have holes"')
    assert case.statuses["old_pod"] != "rejected"
    case.do('taint T1 --reason "only the view by pod has holes"')
    case.do('taint --source pod-view --reason "it lacks many entries"')
    assert [case(f"show {label}")["status"] for label in ("E4", "E5")] == ["standing", "void"]
    assert case.statuses["old_pod"] == "rejected"

    case.captures("code", "a full cluster is not asked", "--for refresh_skipped --source repo-code")
    case.weighs("Demand fell. No: the primary stayed full")
    case.do("accept", 1)
    case.sees("quota", "reached")
    case.sees("recovery", "as_load_fell")
    case.do("accept refresh_skipped", 1)
    case.do("accept")
    assert case.verdict == ("accepted", ["primary_full", "refresh_skipped"], [])

    # With the symptom long gone, nothing shows that the fix works.
    case.do('change "Refresh the version of a full cluster too" --kind fix --done --evidence E8')
    assert "not verified" in case.status["fix"]
    assert "the status page omits versions" in case.report
