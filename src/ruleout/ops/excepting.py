"""Recorded exceptions: a waived condition, and a skipped model."""

import os
from typing import Annotated

from ruleout import limits
from ruleout.case import schema
from ruleout.case.entries import Entry
from ruleout.case.state import State
from ruleout.case.wording import agrees_to_skip
from ruleout.errors import BadInput, Refused
from ruleout.ops import inputs
from ruleout.ops.arguments import Arg
from ruleout.ops.cases import Case, load_to_write
from ruleout.ops.pending import Pending, model_change
from ruleout.ops.project import Project, mask, state_folder, write_file
from ruleout.ops.writing import Receipt, commit
from ruleout.rules.audit import RULES, decide, refusal
from ruleout.rules.groundwork import PROPOSE_SKIP
from ruleout.rules.rule import Finding, Step, advice
from ruleout.text import clip, listed, printable, read_text

Text = str | None
WAIVABLE = tuple(id for id, rule in RULES.items() if rule.waivable)


def waive(
    project: Project,
    condition: Annotated[str, Arg("The condition", choices=WAIVABLE)],
    *,
    reason: Annotated[str, Arg("Why it could not be met", metavar="TEXT")],
) -> Receipt:
    """Waive a condition's present findings. Later findings are not covered.

    Only conditions on the order of events can be waived, and the verdict is then qualified.
    """
    rule = RULES[inputs.one_of(condition, RULES, "condition")]
    why = inputs.prose(project, reason, "--reason")

    def build(case: Case) -> Pending:
        findings = decide(case.inquiry(), rule).findings
        subjects = [f.subject for f in findings if f.waivable and rule.waivable]
        if not subjects:
            remedy = advice(findings[0].remedy) if findings else "ruleout audit"
            if not rule.waivable:
                message = f"{rule.id} cannot be waived. Only {listed(WAIVABLE)} can."
            elif findings:
                message = f"only the timing of {rule.id} can be waived. {findings[0].message}"
            else:
                message = f"{rule.id} has no finding to waive."
            raise Refused(message, code="not-waivable", remedy=remedy)
        facts = {"condition": rule.id, "subjects": subjects}
        label = case.state.next_label("W")
        return Pending(schema.EXCEPTION, "waived", label, f"Waived {rule.id}", facts, why)

    written = commit(load_to_write(project), build)
    return written.receipt(f"waives {rule.id}", "The verdict will carry the qualifier `waived`.")


def skip_model(
    project: Project,
    *,
    would_check: Annotated[Text, Arg("What the model would have checked", metavar="TEXT")] = None,
    may_miss: Annotated[Text, Arg("What prose may miss", metavar="TEXT")] = None,
    reply: Annotated[Text, Arg("The user's later reply, word for word", metavar="TEXT")] = None,
) -> Receipt:
    """Skip the model, in two calls: a proposal, and then the user's reply to it.

    The reply must plainly agree to the skip, as "yes, skip the model" does and "ok" does not.
    The verdict is then qualified.
    """
    case = load_to_write(project)
    if case.state.model:
        message = f"the case has a solved model, {case.state.model.label}."
        raise Refused(message, code="modelled", remedy="ruleout next")
    if reply is not None and (would_check or may_miss):
        raise BadInput("the proposal and the user's reply are two calls. Propose first.")
    if reply is not None:
        return _consent(case, reply)
    if not (would_check and may_miss):
        raise BadInput("a proposal needs --would-check and --may-miss; a reply needs --reply.")
    details = {
        "would_check": inputs.prose(project, would_check, "--would-check"),
        "may_miss": inputs.prose(project, may_miss, "--may-miss"),
    }
    content = "It would check: {would_check}. Prose may miss: {may_miss}".format(**details)

    def build(now: Case) -> Pending:
        label, title = now.state.next_label("P"), "Proposed to skip the model"
        return Pending(schema.EXCEPTION, "proposed", label, title, {}, content, details)

    return commit(case, build).receipt("proposes to skip the model")


def _consent(case: Case, reply: str) -> Receipt:
    project = case.project
    quote = inputs.prose(project, reply, "--reply")

    def build(now: Case) -> Pending:
        proposal = now.state.open_proposal
        if proposal is None:
            raise refusal("TC28", Finding("proposal", "No skip is proposed.", PROPOSE_SKIP))
        file = _reply_file(project, proposal)
        heard = read_text(file, limits.RECORD_TEXT_BYTES) if os.path.exists(file) else None
        ask = Step('ruleout skip-model --reply "..."', "ask the user again; or write the model")
        if heard is not None and heard.split() != quote.split():
            message = f"The user's reply was {clip(heard, 200)!r}. Quote it word for word."
            raise refusal("TC28", Finding("quote", message, ask))
        if not agrees_to_skip(quote):
            message = 'That reply does not plainly agree, as "yes, skip the model" would.'
            raise refusal("TC28", Finding("consent", message, ask))
        facts = {"proposal": proposal.label, "reply_heard": heard is not None}
        attributes = {"trigger": "skip", "solver_result": "skipped", "acknowledgement": quote}
        title = "Model skipped, with the user's consent"
        return model_change(now.state, "skipped", title, facts, attributes)._replace(content=quote)

    return commit(case, build).receipt("skips the model", solver_result="skipped")


def _reply_file(project: Project, proposal: Entry) -> str:
    return os.path.join(state_folder(project), f"reply-{proposal.hash[:16]}")


def keep_reply(project: Project, state: State, prompt: str) -> None:
    """For a hook: keep what the user just said, if a skip is waiting for their answer."""
    if state.open_proposal is None:
        return
    said = mask(project, printable(prompt[: limits.KEPT_OUTPUT_BYTES]))
    state_folder(project, create=True)
    write_file(_reply_file(project, state.open_proposal), said)
