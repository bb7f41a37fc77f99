"""The ways in which matching ids misleads. None may end in a plain "confirmed"."""

import random

import pytest

from ruleout.shell.commands import narrows
from tests.accounting.incident import counts, events, save
from tests.story import CHAIN

LOST = events((0, 100))


def test_one_cause_is_confirmed_in_a_few_commands(incident):
    assert incident.lost(LOST)["next"][0].startswith("ruleout account NAME --chain")
    reply = incident.account("full_queue", events((0, 98), (500, 520)))
    assert (counts(reply), reply["status"]) == ((100, 98, 20, 2), "compatible")
    assert reply["next"][0].startswith("ruleout observe --for full_queue")
    seen = incident("observe --for full_queue --source production-logs -- echo queue full")
    assert seen["next"] == ["ruleout account full_queue --witness E3"]
    assert incident(seen["next"][0])["next"] == ['ruleout accept --alternative "..."']
    assert incident.refused("accept")["code"].startswith("TC7")
    assert incident.accepted() == []
    assert "accepted full_queue: confirmed by accounting" in incident.text("status")
    incident("audit --strict --require accounting")
    assert incident("audit --require experiment", 1)["lacking"] == ["experiment"]
    assert incident.condition("TC26")["result"] == "pass"
    assert incident.condition("TC26")["basis"] == "computed"
    assert incident.condition("TC38")["result"] == "n/a"


def test_totals_that_nearly_agree_hide_a_second_cause(incident):
    incident.lost(events((0, 1361)))
    dropped = incident.witnessed("dropped", events((0, 1172), (2000, 2184)))
    assert counts(dropped) == (1361, 1172, 184, 189)
    assert dropped["next"] == ["ruleout account --unexplained"]
    assert incident.text("account --unexplained").split() == events((1172, 1361))
    assert incident.refusal() == "TC26"
    assert counts(incident.witnessed("collision", events((1172, 1361)))) == (1361, 189, 0, 0)
    assert incident.text("account --unexplained") == ""
    assert incident.refusal("dropped") == "TC26"
    assert incident.accepted() == []
    assert incident("status")["cause"] == ["dropped", "collision"]


def test_totals_that_agree_exactly_may_share_nothing(incident):
    incident.lost(LOST)
    reply = incident.witnessed("dropped", events((100, 200)))
    assert (counts(reply), reply["status"]) == ((100, 0, 100, 100), "rejected")
    assert incident.refusal() == incident.refusal("dropped --partial") == "TC1"


def test_a_few_keys_agree_by_chance_too_easily(incident):
    regions = ["eu"] * 400 + ["us"] * 300 + ["ap"] * 300
    incident.lost(regions)
    assert counts(incident.witnessed("dropped", regions[10:])) == (1000, 990, 0, 10)
    assert incident.refusal() == "TC1"
    assert incident.accepted("--partial") == ["small-sample"]


def test_one_busy_key_does_not_make_a_sample(incident):
    incident.lost(["tenant_7"] * 1000 + events((0, 30)))
    incident.witnessed("dropped", ["tenant_7"] * 1000)
    assert incident.accepted("--partial") == ["small-sample"]


@pytest.mark.parametrize(("count", "qualifiers"), [(19, ["small-sample"]), (20, [])])
def test_twenty_ids_are_enough(incident, count, qualifiers):
    incident.lost(LOST[:count])
    incident.witnessed("dropped", LOST[:count])
    assert incident.accepted("--partial") == qualifiers


@pytest.mark.parametrize("order", [1, -1])
def test_a_wider_decoy_falls_and_counts_as_the_alternative(incident, order):
    incident.lost(LOST)
    causes = {"big_payload": events((0, 430)), "full_queue": events((1, 120))}
    for name in list(causes)[::order]:
        incident.witnessed(name, causes[name])
    assert incident.statuses == {"big_payload": "rejected", "full_queue": "compatible"}
    assert incident("accept big_payload --partial", 1)["error"]["code"].startswith("TC1")
    assert incident("accept")["summary"].startswith("Accepted full_queue: confirmed by accounting")


def test_everything_since_the_deploy_explains_all_and_singles_out_nothing(incident):
    incident.lost(LOST)
    reply = incident.witnessed("deploy", events((0, 900)))
    assert (counts(reply), reply["status"]) == ((100, 100, 800, 0), "weakened")
    assert reply["next"] == ["ruleout account deploy -- COMMAND"]
    assert incident.refusal() == "TC1"
    assert incident.accepted("--partial") == ["partial"]


def test_everything_since_the_deploy_does_not_hide_a_second_cause(incident):
    incident.lost(LOST)
    incident.account("deploy", events((0, 900)))
    assert incident.witnessed("full_queue", LOST[:70])["unexplained"] == 30
    assert incident.statuses["deploy"] == "weakened"
    assert incident.refusal() == "TC26"
    reply = incident.witnessed("collision", LOST[70:])
    assert ("deploy", "rejected") in [(move["name"], move["after"]) for move in reply["moved"]]
    assert incident.accepted() == []


@pytest.mark.parametrize("spared", [0, 20, 66])
def test_a_condition_that_restates_the_symptom_does_not_displace_the_cause(incident, spared):
    incident.lost(LOST)
    incident.account("lock_wait", events((0, 100 + spared)))
    incident.witnessed("over_3s", LOST)
    assert set(incident.statuses.values()) == {"undistinguished"}
    for named in ("", "over_3s", "lock_wait", "over_3s --partial"):
        assert incident.refusal(named) == "TC6"
    assert incident("next")["steps"][0]["command"].startswith("ruleout mark NAME rejected")
    incident(f"mark over_3s rejected --evidence {incident.see('slow with no lock succeeded')}")
    assert incident.accepted() == ["unwitnessed"]
    assert incident("status")["cause"] == ["lock_wait"]


def test_a_restated_symptom_does_not_swallow_a_cause_of_a_part(incident):
    incident.lost(LOST)
    incident.account("lock_wait", LOST[:40])
    incident.witnessed("over_3s", LOST)
    assert incident.refusal("over_3s") == "TC6"


def test_a_small_part_of_the_cause_is_no_twin(incident):
    incident.lost(LOST)
    incident.witnessed("full_queue", LOST)
    assert incident.account("one_tenant", LOST[:4])["status"] == "weakened"
    assert incident.refusal("full_queue one_tenant") == "TC1"
    assert incident.accepted() == []
    assert incident.statuses == {"full_queue": "accepted", "one_tenant": "rejected"}


@pytest.mark.parametrize(
    "command",
    ["cat ./lost.txt", "sh -c 'cat lost.txt'", "'cat lost.txt | sort'", "'(cat lost.txt) | head'"],
)
def test_the_symptoms_own_list_is_no_prediction(incident, command):
    incident.lost(LOST)
    assert incident.refused(f'account x --chain "{CHAIN}" -- {command}')["code"] == "circular"


def test_two_causes_that_hit_the_same_records_are_not_told_apart(incident):
    incident.lost(LOST)
    incident.witnessed("new_client", events((0, 110)))
    incident.witnessed("eu_region", events((2, 100), (200, 205)))
    assert incident.refusal() == incident.refusal("new_client eu_region") == "TC6"
    incident('mark eu_region rejected --priority Occam --rationale "nothing changed there"')
    assert incident.accepted() == ["preference"]


def test_causes_that_overlap_in_part_are_both_needed(incident):
    incident.lost(LOST)
    incident.witnessed("a", LOST[:60])
    assert counts(incident.witnessed("b", LOST[40:])) == (100, 60, 0, 0)
    assert incident.accepted() == []


def test_a_key_stands_once_for_each_occurrence_and_causes_add_up(incident):
    minutes = [f"10:{minute:02}" for minute in range(30)]
    incident.lost(minutes * 5)
    assert counts(incident.witnessed("a", minutes * 3)) == (150, 90, 0, 60)
    assert sorted(incident.text("account --unexplained").split()) == sorted(minutes * 2)
    assert counts(incident.witnessed("b", [*minutes * 2, "11:00"])) == (150, 60, 1, 0)
    assert incident.accepted() == []


@pytest.mark.parametrize(("left", "qualifiers"), [(5, []), (6, ["partial"])])
def test_five_percent_may_be_left(incident, left, qualifiers):
    incident.lost(LOST)
    incident.witnessed("dropped", LOST[left:])
    assert incident.accepted("--partial") == qualifiers


def test_a_background_rate_is_set_aside_on_evidence(incident):
    incident.lost(LOST)
    incident.witnessed("dropped", LOST[:80])
    assert incident.refusal() == "TC26"
    assert "--evidence" in incident.refused("account --usual 18", 2)["message"]
    for own in ("E1", "E3"):
        assert (
            "incident itself" in incident.refused(f"account --usual 18 --evidence {own}")["message"]
        )
    last_week = incident.see("18")
    incident.refused(f"account --usual 100 --evidence {last_week}", 2)
    reply = incident(f"account --usual 18 --evidence {last_week}")
    assert (reply["unexplained"], reply["usual"]) == (20, 18)
    assert "2.4% beyond the 18 usual" in reply["summary"]
    assert incident.accepted() == []
    assert incident(f'taint {last_week} --reason "that week had an outage"')["state"] == "open"
    assert incident.refusal() == "TC26"


def test_a_background_that_the_evidence_does_not_show_is_only_reported(incident):
    incident.lost(LOST)
    incident.witnessed("dropped", LOST[:50])
    incident(f"account --usual 50 --evidence {incident.see('18')}")
    assert incident.accepted() == ["reported-evidence"]


def test_a_guess_at_random_does_not_single_out(incident):
    rng, traffic = random.Random(14), events((0, 2000))
    incident.lost(rng.sample(traffic, 200))
    for at in range(4):
        assert incident.account(f"guess{at}", rng.sample(traffic, 600))["status"] == "weakened"
    assert incident.refusal() == "TC1"


def test_a_list_that_has_grown_must_be_accounted_again(incident):
    incident.lost(LOST)
    incident.witnessed("dropped", LOST)
    save("lost", LOST[::-1])
    incident("observe --again E1")
    assert incident.condition("TC28")["result"] == "pass"
    save("lost", events((0, 300)))
    assert incident("observe --again E1")["next"] == ["ruleout account --again"]
    assert incident.refusal() == "TC28"
    assert counts(incident("account --again")) == (300, 100, 0, 200)
    assert incident.refusal() == "TC26"


def test_a_twin_does_not_fall_to_the_ids_or_to_another_command(incident):
    incident.lost(LOST)
    incident.witnessed("over_3s", LOST)
    incident.account("lock_wait", events((0, 120)))
    for label in ("E1", "E3", "E4"):
        assert incident.refused(f"mark lock_wait rejected --evidence {label}")["code"][:4] == "TC35"
    assert incident("account lock_wait -- true")["status"] == "rejected"
    assert incident.accepted() == ["post-hoc"]


def test_a_probe_that_was_narrowed_to_fit_is_on_the_report(incident):
    incident.lost(LOST)
    incident.witnessed("dropped", LOST[:60])
    incident(f"observe --for symptom --source production-db --lists -- {save('few', LOST[:60])}")
    assert incident.refusal() == "TC1"
    assert counts(incident("account dropped")) == (60, 60, 0, 0)
    incident.accepted()
    assert "began with a longer list" in incident.text("report")


ROWS = "".join(f"evt_{n:06} {'lost' if n < 100 else 'kept'} {n // 100}\n" for n in range(300))


def by_rows(incident, condition):
    """The probe picks the lost rows of a table, and the cause those that meet this condition."""
    save("rows", ROWS.splitlines())
    opening = "open lost --symptom lost --source production-db --lists"
    incident(f"""{opening} -- awk '$2 == "lost" {{print $1}}' rows.txt""")
    stating = f'account deploy --chain "{CHAIN}" --witness {incident.see("deployed")}'
    return incident(f"{stating} -- awk '{condition} {{print $1}}' rows.txt")


def test_a_condition_that_is_added_to_the_symptoms_own_is_doubtful(incident):
    reply = by_rows(incident, '$3 < 2 && $2=="lost"')
    assert reply["next"] == ["ruleout account deploy -- COMMAND"]
    assert incident.accepted() == ["doubtful"]
    incident("account --again")
    assert incident("status")["qualifiers"] == ["doubtful"]


def test_a_cause_that_predicts_exactly_is_confirmed_with_a_warning(incident):
    warning = "deploy lists exactly the symptom's ids"
    assert warning in str(by_rows(incident, "$3 == 0")["notes"])
    assert incident.accepted() == []
    assert warning in incident.text("accept") and warning in incident.text("report")


def test_the_symptoms_terms_are_no_doubt_where_ids_are_spared(incident):
    assert by_rows(incident, '$2 == "lost" || $3 == 1')["spared"] == 100
    assert incident.accepted() == []


def test_a_rival_that_fell_for_listing_nothing_is_on_the_report(incident):
    incident.lost(LOST)
    assert "lists no id" in str(incident.account("mistyped", [])["notes"])
    incident.witnessed("deploy", events((0, 150)))
    assert "The command of mistyped lists no id" in incident.text("accept")


FAILED = "sqlite3 db \"select distinct id from t where status = 'failed' order by id\""


@pytest.mark.parametrize(
    ("probe", "command", "expected"),
    [
        (FAILED, "sqlite3 db \"SELECT id FROM t WHERE n>1 AND status='failed'\"", True),
        (FAILED, "sqlite3 db \"select o.id from t o where o.status='failed' and o.n=1\"", True),
        (FAILED, "sqlite3 db \"select id from t where status='new' and mail='failed'\"", False),
        (FAILED, 'sqlite3 db "select id from t where n > 1"', False),
        ("psql -Atc 'select id from dead'", "psql -Atc 'select id from dead where n=1'", True),
        ("jq -r 'select(.lost).id' f", "jq -r 'select(.lost and .n>1).id' f", True),
        ("grep -o 'evt_.*' errors.log", "grep full errors.log | grep -o 'evt_.*'", True),
        ("grep -o 'evt_.*' errors.log", "grep -o 'evt_.*' queue.log", False),
        ("cat lost.txt", "grep -Ff lost.txt all.txt", True),
        ("cat lost.txt", "cat queue/lost.txt", False),
        ("python ids.py db | sort", "python ids.py --too-long db | sort", False),
    ],
)
def test_which_commands_narrow_the_probe(probe, command, expected):
    assert narrows(command, probe) is expected
