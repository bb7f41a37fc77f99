"""A hub that crashed twice, because deploy commits rolled its chart back.

Source: the UC Berkeley DataHub team,
https://github.com/berkeley-dsep-infra/datahub/blob/c73519657641e7abb7b2d84638108108e953e112/docs/incidents/2017-03-06-helm-config-image-mismatch.qmd
"""

from tests.incidents.incident import assumption, check, hypothesis

CRASH = "the hub crashes"
FIRST = (
    assumption("disk_is_sound", "The hub can start with the new disk", "dev_data", "visible"),
    hypothesis(
        "new_disk",
        f"a disk is added -> it fails to mount -> start-up stops -> {CRASH}",
        negates="disk_is_sound",
    ),
    hypothesis(
        "dev_glitch",
        f"an upgrade half applies -> dev's release is damaged -> its state is bad -> {CRASH}",
        predicts={"production": "starts"},
    ),
    hypothesis(
        "forgotten_rebuild",
        f"one rebuild was missed -> image and chart differ -> a setting is refused -> {CRASH}",
        predicts={"hub_log": "bad_setting", "tags": "differ", "later_deploy": "starts"},
    ),
    check("dev_data", "live-api", ["visible", "missing"]),
    check("production", "live-api", ["starts", "crashes"]),
    check("hub_log", "production-logs", ["bad_setting", "other"], otherwise="other"),
    check("tags", "deployed-config", ["differ", "match"], otherwise="match"),
    check("later_deploy", "live-api", ["starts", "crashes"]),
)
DEEPER = (
    hypothesis(
        "chart_rolled_back",
        "the submodule is not updated -> a commit moves it back -> an old chart meets a new image"
        f" -> {CRASH}",
        predicts={
            "hub_log": "bad_setting",
            "tags": "differ",
            "later_deploy": "crashes",
            "second_commit": "moves_back",
            "first_commit": "moves_back",
        },
    ),
    check("second_commit", "git-history", ["moves_back", "leaves_it"], otherwise="leaves_it"),
    check("first_commit", "git-history", ["moves_back", "leaves_it"], otherwise="leaves_it"),
)


def test_a_recurrence_reopens_a_case_closed_on_the_near_cause(case):
    case.do('open hub-crash --symptom "The hub crash-loops after a deploy"')
    case.do('scope --layer logs --query "the state of the hub pod"')
    case.captures("pod", "CrashLoopBackOff", "--for symptom --source live-api --origin dev")
    case.modelled(*FIRST)

    # The reinstall came before any diagnosis, and destroyed what was there to see.
    case.do('change "Reinstall the dev release" --kind mitigation --done --affects dev')
    assert "stale since" in case("show E1")["fields"]
    case.sees("dev_data", "visible")
    assert case.candidates == ["dev_glitch", "forgotten_rebuild"]
    case.sees("production", "crashes")
    assert case.statuses["dev_glitch"] == "rejected"
    case.sees("hub_log", "bad_setting")
    case.sees("tags", "differ")

    case.do('change "Rebuild and push the image" --kind fix --evidence E5')
    case.do('change "Rebuild and push the image" --kind fix --done')
    case.captures("pod", "Running", "--for symptom --outcome absent --source live-api")
    case.weighs("The cluster is unwell. No: only the hub fails")
    assert case.failing == ["TC10", "TC34"]
    case.do('waive TC10 --reason "the rebuild replaced the state that was observed"')
    case.do('waive TC34 --reason "dev was reinstalled on a hunch"')
    assert "--kind fix" not in case.do("accept"), "the fix is on record already"
    assert case.verdict == ("accepted", ["forgotten_rebuild"], ["after-change", "waived"])
    assert "worked" in case.status["fix"]

    # Six days later.
    case.sees("later_deploy", "crashes")
    assert case.status["state"] == "open"
    assert case.status["solver"] == "contradiction", "nothing in the model allows for it"
    assert case.candidates == []
    case.do('change "Halt deploys" --kind mitigation --done --evidence E7 --affects deploys')

    case.modelled(*FIRST, *DEEPER)
    assert case.statuses["forgotten_rebuild"] == "rejected"
    assert case.candidates == ["chart_rolled_back"]
    case.sees("second_commit", "moves_back")
    case.sees("first_commit", "moves_back")

    # History persuaded the team, but nothing in production tested the idea after they had it.
    assert case.failing == ["TC5"]
    case.do('waive TC5 --reason "the idea came from the recurrence; both commits bear it out"')
    case.do('note --next "Add a deploy checklist" --next "Stop using submodules"')
    case.do("accept")
    assert case.verdict == ("accepted", ["chart_rolled_back"], ["after-change", "waived"])
    assert "Stop using submodules" in case.report
