"""`account --after`: whether a fix worked, judged on a period after it."""

from ruleout.calls import BLANK, call
from ruleout.case import events
from ruleout.case.facts import Evidence
from ruleout.case.fixes import follow_ups, latest_fix
from ruleout.case.payloads import FollowedUp
from ruleout.case.proofs import accountings as counted
from ruleout.case.vocabulary import SOURCES, Proof
from ruleout.casework.cases import Case
from ruleout.casework.pending import Pending, as_evidence, new_record
from ruleout.casework.writing import Written, commit
from ruleout.errors import BadInput, Refused
from ruleout.features.accounting import comparing
from ruleout.features.accounting.comparing import Listed, Prediction, kept_ids
from ruleout.shell import listing
from ruleout.shell.commands import command_key, includes
from ruleout.text import listed

_HITS = call("account", after=True, command="COMMAND")


def follow_up(case: Case, asked: Prediction) -> Written:
    """With no name the command lists the period's hits, and with one what met its condition."""
    state, fix = case.state, latest_fix(case.state)
    if Proof.ACCOUNTING not in state.accepted_by or fix is None:
        message = "--after verifies the fix of an accounting. Accept it, and record the fix."
        raise Refused(message, remedy=call("change", BLANK, kind="fix", done=True))
    hits = next(
        (e for e in reversed(follow_ups(state, fix.change)) if "later" not in e.flags), None
    )
    if asked.name and asked.name not in state.cause:
        raise BadInput(f"{asked.name} is not of the accepted cause: {listed(state.cause)}.")
    if asked.name and hits is None:
        raise Refused("first list that period's hits.", remedy=_HITS)
    incident = set(kept_ids(case.project, comparing.symptom_look(case).flags["ids"]))
    got = comparing.run(case, asked, is_later=True)
    ids = set(kept_ids(case.project, got.digest))
    stated: FollowedUp = {"ids": got.digest, "captured": True}
    stated["command_key"] = command_key(got.details["command"])
    if asked.name and hits:
        stated["rests_on"], title = [hits.label], _compare(case, got, ids - incident, hits, stated)
    elif ids == incident:
        message = "that lists just the incident's own ids, so it may not cover a later period."
        raise Refused(message, remedy=_HITS.because("for the time since the fix alone"))
    else:
        title = f"{len(ids - incident):,} new ids were hit after the fix"
    if "doubt" in got.details:
        stated["doubtful"] = True

    def build(now: Case) -> Pending:
        made = new_record(now.state, events.FOLLOWED_UP(stated, got.details), title, got.content)
        return as_evidence(now.state, made, asked.source, SOURCES[asked.source].value)

    return commit(case, build)


def _compare(case: Case, got: Listed, met: set[str], hits: Evidence, stated: FollowedUp) -> str:
    name, project = got.prediction.name, case.project
    if includes(got.details["command"], hits.command or ""):
        raise Refused(f"that command starts from the hits. List all that met {name}, hit or not.")
    if then := counted.predictions(case.state).get(name):
        met = met.difference(kept_ids(project, then.entry.facts["accounting"]["ids"]))
    hit = kept_ids(project, hits.flags["ids"])
    shared, damage = met.intersection(hit), listing.damaged(hit, list(met))
    if why := (damage and damage[0]) or (not shared and listing.mismatch(hit, met)):
        raise Refused(f"the two lists write their ids differently: {why}", code="id-format")
    stated["later"] = {"name": name, "met": len(met), "hit": len(shared)}
    return f"after the fix, {len(shared):,} were hit of {len(met):,} new ids that met {name}"
