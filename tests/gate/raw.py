"""Another client, writing a case with nothing but the protocol's types and attributes."""

from pathlib import Path

from ruleout.case.schema import CORE_TYPES, TYPES
from ruleout.case.vocabulary import CLASSES
from ruleout.ledger import Draft, open_store
from tests.story import CHAIN


class RawClient:
    def __init__(self, case="drops"):
        Path(".ruleout").mkdir(exist_ok=True)
        self.case, self.last = case, {}
        with self.store() as store:
            store.ensure_types({name: TYPES[name] for name in CORE_TYPES})
            self.last = {record.type: record.record_sha256 for record in store.records(case)}

    def store(self):
        return open_store(".ruleout/ledger.db")

    def write(self, kind, text, attributes, links, title="A record"):
        with self.store() as store:
            text = f"{text} [{self.case} {store.count(self.case)}]"
            links = {name: value for name, value in links.items() if value}
            draft = Draft(kind, self.case, title, text, attributes, links)
            self.last[kind] = store.append(draft).record_sha256
        return self.last[kind]

    def report(self, text="Orders go missing", version=1):
        return self.write(
            "Report", text, {"version": version}, {"prevReport": self.last.get("Report")}
        )

    def event(self, event, name="H0", text="Said", cites=(), links=None, title="An event", **more):
        previous = self.last.get("HypothesisEvent") or self.last.get("Report")
        links = {"prevHyp": previous, "citedEvidence": list(cites)} | (links or {})
        return self.write(
            "HypothesisEvent", text, {"event": event, "hypothesis_id": name, **more}, links, title
        )

    def evidence(self, source="production-db", **more):
        attributes = {"source": source, "reliability": "direct", **more}
        return self.write(
            "Evidence", "Seen", attributes, {"parentHypEvent": self.last.get("HypothesisEvent")}
        )

    def model(self, result="sat", **more):
        previous = self.last.get("ModelChange") or self.last["Report"]
        links = {"prevModel": previous, "parentHypEvent": self.last["HypothesisEvent"]}
        return self.write("ModelChange", "sig A {}", {"solver_result": result, **more}, links)

    def whole_case(self):
        """Two hypotheses, H2 rejected on E3 and H1 accepted on E4."""
        self.report()
        self.event("symptom-claimed", text="The ceiling is the database row")
        self.evidence(evidence_id="E1")
        self.model()
        self.event("assumptions-audited", text="Production runs this commit")
        self.evidence(evidence_id="E2")
        for name, status in (("H2", "rejected"), ("H1", "compatible")):
            self.event("created", name)
            self.event("mechanism-stated", name, CHAIN)
            self.event("counterfactual-stated", name, f"{name} is false if the row exists")
            self.event("observability-assessed", name)
            seen = self.evidence()
            self.event("status-changed", name, cites=[seen], new_status=status, reason="evidence")
        self.model(trigger="fact-integration")
        self.event("alternative-considered", "H1", "None of: " + ", ".join(CLASSES))
        self.event("equivalence-checked", "H1")
        self.event("accepted", "H1", cites=[seen])
        return self
