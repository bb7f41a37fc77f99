"""Names that failed to resolve because their containers had exited.

Source: https://github.com/docker/compose/issues/6357
"""

from tests.incidents.incident import assumption, check, hypothesis

NXDOMAIN = "the look-up gets NXDOMAIN"
MODEL = (
    assumption("wired_up", "The names and the network are right", "other_lookups", "resolved"),
    hypothesis(
        "misconfigured",
        f"a name is wrong -> no record is made -> the resolver lacks it -> {NXDOMAIN}",
        negates="wired_up",
    ),
    hypothesis(
        "flaky_resolver",
        f"look-ups overlap -> the resolver falters -> a live name is missed -> {NXDOMAIN}",
        predicts={"with_pauses": "still_fails"},
    ),
    hypothesis(
        "peer_exited",
        f"the peer finishes -> it leaves the network -> its name goes -> {NXDOMAIN}",
        predicts={"peer_state": "exited", "with_pauses": "consistent"},
    ),
    hypothesis(
        "not_joined",
        f"the peer starts late -> it has not joined -> it has no name yet -> {NXDOMAIN}",
        predicts={"lookup_order": "failure_first", "with_pauses": "consistent"},
    ),
    check("other_lookups", "reproduction", ["resolved", "failed"]),
    # Lines from different containers only hint at the order of events.
    check(
        "lookup_order",
        "reproduction",
        ["failure_first", "success_first"],
        reliability="interpreted",
    ),
    check("peer_state", "reproduction", ["exited", "running"], for_="liveness"),
    check("with_pauses", "reproduction", ["consistent", "still_fails"], otherwise="still_fails"),
)


def test_a_cause_rejected_on_a_misleading_log_comes_back(case):
    case.do('open nxdomain --symptom "DNS look-ups between containers fail at random"')
    assert case.status["kinds"] == ["transport"]
    case.do('scope --layer logs --query "docker-compose up"')
    case.captures("up", "can't find host2: NXDOMAIN", "--for symptom --source reproduction")
    case.modelled(*MODEL)
    assert case.status["next"][0] == "ruleout run peer_state", "the thread did not start there"

    case.sees("other_lookups", "resolved")
    case.sees("lookup_order", "success_first")
    assert case.statuses["misconfigured"] == "rejected"
    assert case.statuses["not_joined"] == "weakened"
    case.captures("resolver", "every answer is from 127.0.0.11", "--source reproduction")

    # The exit is printed after the failed look-up, so the peer seems to have been running.
    case.sees("peer_state", "running")
    assert case.statuses["peer_exited"] == "rejected"

    reply = case.do('taint E5 --reason "a maintainer says that Compose prints exits late"')
    assert "peer_exited" in reply
    assert case.statuses["peer_exited"] == "compatible"
    assert case.statuses["misconfigured"] == "rejected", "it did not rest on that log"

    # Pauses before and after the look-ups: two changes at once, which fit both races.
    case.sees("with_pauses", "consistent")
    assert case.statuses["flaky_resolver"] == "rejected"
    assert case.candidates == ["not_joined", "peer_exited"]
    case.weighs("The resolver is unreachable. No: it gave the failing answer")
    case.do("accept peer_exited", 1)

    # The thread ends on the maintainer's judgement, and the verdict says so.
    case.do('mark not_joined rejected --priority Occam --rationale "others had resolved the name"')
    assert case.failing == ["TC31"]
    case.do('waive TC31 --reason "nobody recorded when the peer really exited"')
    case.do("accept")
    assert case.verdict == ("accepted", ["peer_exited"], ["preference", "waived", "withdrawn"])
    case.do("audit --strict", 1)
