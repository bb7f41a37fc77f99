"""`skip-model`: working without a model, with the user's consent."""

import os
from typing import Annotated

from ruleout import limits
from ruleout.calls import BLANK, call
from ruleout.case import events
from ruleout.case.entries import CONSENT, agrees_to_skip
from ruleout.case.payloads import Attributes, ProposedDetails
from ruleout.casework import inputs
from ruleout.casework.cases import Case, load_to_write
from ruleout.casework.consent import reply_file
from ruleout.casework.pending import Pending, model_change, new_record
from ruleout.casework.writing import Receipt, commit
from ruleout.command.arguments import Arg, Text
from ruleout.errors import BadInput, Refused
from ruleout.gate.audit import refusal
from ruleout.gate.conditions.groundwork import PROPOSE_SKIP
from ruleout.gate.rule import Finding, Step
from ruleout.project import Project
from ruleout.text import clip, read_text


def skip_model(
    project: Project,
    *,
    would_check: Annotated[Text, Arg("What the model would have checked", metavar="TEXT")] = None,
    may_miss: Annotated[Text, Arg("What prose may miss", metavar="TEXT")] = None,
    reply: Annotated[Text, Arg("The user's later reply, word for word", metavar="TEXT")] = None,
) -> Receipt:
    """Skip the model, in two calls: a proposal, and then the user's reply to it.

    Ask the user to reply "yes, skip the model". Only that or a plain "yes" is consent, and the
    verdict is then qualified.
    """
    case = load_to_write(project)
    if case.state.model:
        message = f"the case has a solved model, {case.state.model.label}."
        raise Refused(message, code="modelled", remedy=call("next"))
    if reply is not None and (would_check or may_miss):
        raise BadInput("the proposal and the user's reply are two calls. Propose first.")
    if reply is not None:
        return _consent(case, reply)
    if not (would_check and may_miss):
        raise BadInput("a proposal needs --would-check and --may-miss; a reply needs --reply.")
    details: ProposedDetails = {
        "would_check": inputs.prose(project, would_check, "--would-check"),
        "may_miss": inputs.prose(project, may_miss, "--may-miss"),
    }
    content = "It would check: {would_check}. Prose may miss: {may_miss}".format(**details)

    def build(now: Case) -> Pending:
        title = "Proposed to skip the model"
        return new_record(now.state, events.PROPOSED({}, details), title, content)

    return commit(case, build).receipt("proposes to skip the model")


def _consent(case: Case, reply: str) -> Receipt:
    project = case.project
    quote = inputs.prose(project, reply, "--reply")

    def build(now: Case) -> Pending:
        proposal = now.state.open_proposal
        if proposal is None:
            raise refusal("TC28", Finding("proposal", "No skip is proposed.", PROPOSE_SKIP))
        file = reply_file(project, proposal)
        heard = read_text(file, limits.RECORD_TEXT_BYTES) if os.path.exists(file) else None
        ask = Step(call("skip-model", reply=BLANK), "ask the user again; or write the model")
        if heard is not None and heard.split() != quote.split():
            message = f"The user's reply was {clip(heard, 200)!r}. Quote it word for word."
            raise refusal("TC28", Finding("quote", message, ask))
        if not agrees_to_skip(quote):
            message = f'Only "{CONSENT}" or a plain "yes" is consent.'
            raise refusal("TC28", Finding("consent", message, ask))
        skipped = events.SKIPPED({"proposal": proposal.label, "reply_heard": heard is not None})
        attributes: Attributes = {
            "trigger": "skip",
            "solver_result": "skipped",
            "acknowledgement": quote,
        }
        title = "Model skipped, with the user's consent"
        return model_change(now.state, skipped, title, attributes)._replace(content=quote)

    return commit(case, build).receipt("skips the model", solver_result="skipped")
