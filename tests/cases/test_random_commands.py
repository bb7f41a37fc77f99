"""Random commands never reach an unsupported acceptance, a crash or a dead end."""

import os
import tempfile

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import ruleout
from ruleout.case.hypothesis_status import statuses
from ruleout.case.replay import replay
from ruleout.casework.cases import load
from ruleout.casework.verdicts import resolve_again
from ruleout.gate.audit import audit
from tests.gate.test_conditions import TWIN, also_predicted
from tests.story import BASE, CHAIN, MODEL, RIVALS, Story, rival

pytestmark = pytest.mark.slow

pick = st.sampled_from
NAMES = pick([*RIVALS, "old_worker", "twin", "hunch"])
CHECKS = pick([*(f"{name}_seen" for name in RIVALS), "more"])
EVIDENCE = pick([f"E{n}" for n in range(1, 8)])
LABELS = st.one_of(
    EVIDENCE, pick(["M1", "M2", "T1", "C1", "S1", "S2", "V1", "D1", "H0", "W1", "A1", "R1"])
)
MODELS = pick(
    [
        MODEL,
        MODEL + TWIN,
        also_predicted(MODEL),
        also_predicted(MODEL + TWIN, source="repo-code"),
        MODEL.replace('holds = "same"', 'holds = "different"'),
        MODEL.replace("format = 1", "format = 1\nmax_causes = 2"),
        BASE + rival("queue", otherwise=None) + rival("lock", run="cat nowhere") + rival("cache"),
        BASE + rival("queue", confidence=0.8) + rival("lock", available=False) + rival("cache"),
    ]
)
SOURCES = pick(["production-db", "experiment", "repo-code"])


def lines(template, *parts):
    return st.tuples(*parts).map(lambda values: template.format(*values))


COMMANDS = st.one_of(
    lines("run {}", CHECKS),
    lines(
        "observe --check {} --outcome {} --source {} --text seen",
        CHECKS,
        pick(["yes", "no"]),
        SOURCES,
    ),
    lines(
        "observe --for {} --source {} --text seen",
        st.one_of(NAMES, pick(["symptom", "build"])),
        SOURCES,
    ),
    lines("observe --again {}", EVIDENCE),
    lines("taint {} --reason doubt", LABELS),
    lines("taint --source {} --reason doubt", SOURCES),
    lines(
        "change it {} --kind {} --evidence {}",
        pick(["", "--done", "--outside"]),
        pick(["fix", "other", "observability"]),
        EVIDENCE,
    ),
    lines(f'hypothesis {{}} --chain "{CHAIN}" --falsifier {{}}', NAMES, pick(["one", "two"])),
    lines(
        "mark {} {} --evidence {} {}",
        NAMES,
        pick(["compatible", "weakened", "rejected"]),
        EVIDENCE,
        pick(["", "--supersedes S1", "--supersedes D1"]),
    ),
    lines("mark {} rejected --priority Occam --rationale simple", NAMES),
    lines("waive {} --reason haste", pick(["TC5", "TC10", "TC19", "TC22", "TC31", "TC34"])),
    lines("kind {} {}", pick(["fix", "transport", "numeric"]), pick(["", "--off"])),
    lines("accept {}", st.one_of(st.just(""), NAMES)),
    pick(
        [
            "close --mitigated restarted",
            "note hmm",
            "review --equivalence differ",
            "assume clock --claim agree",
        ]
    ),
    lines("show {}", st.one_of(LABELS, NAMES, CHECKS)),
    pick(["status", "log", "matrix", "next --plan", "report"]),
)


class Investigation(RuleBasedStateMachine):
    @initialize(start=pick(["opened", "confirmed", "ready", "accepted", "accepted", "by hand"]))
    def begin(self, start):
        self.home, self.folder = os.getcwd(), tempfile.TemporaryDirectory()
        os.chdir(self.folder.name)
        story = self.story = Story()
        {"opened": story.opened, "confirmed": story.confirmed, "by hand": story.by_hand}.get(
            start, story.ready
        )()
        if start == "accepted":
            story("accept")
        elif start == "by hand":
            story(f'hypothesis queue --chain "{CHAIN}" --falsifier "never full"')
            story("observe --for queue --source production-db -- echo full")
            story("mark queue compatible --evidence E3")
            story.reviewed()("review --equivalence alone")
            story("accept")

    def case(self):
        with ruleout.Project() as project:
            return load(project)

    def attempt(self, act):
        before = self.case().records
        reply = act()
        written = self.case().records[len(before) :]
        assert len(written) <= reply["ok"], "one record a call, and none on a refusal"
        if written:
            assert reply["state"] == self.case().state.phase, "the reply is what replay gives"

    @rule(line=COMMANDS)
    def command(self, line):
        self.attempt(lambda: self.story(line, None))

    @rule(text=MODELS)
    def model(self, text):
        self.attempt(lambda: self.story.model(text, None))

    @rule(name=pick(RIVALS), shows=pick(["yes", "no"]))
    def the_world_moves(self, name, shows):
        self.story.world(**{name: shows})

    @rule()
    def follow_the_advice(self):
        advised = self.story("next")["next"][0]
        if advised.startswith(("ruleout run", "ruleout accept")):
            assert self.story(advised)["ok"]

    @invariant()
    def is_sound(self):
        case = self.case()
        status = self.story("status")
        assert status["next"]
        if status["state"] == "accepted":
            assert [c.rule.id for c in audit(case.audit_context()) if c.blocks] == ["TC29", "TC30"]
        else:
            blocked = not self.story("audit", None)["ok"]
            advised = self.story("next")["next"]
            assert status["state"] != "open" or blocked == ("ruleout accept" not in advised)
        assert statuses(replay(case.id, case.records)) == status["hypotheses"]
        assert case.state.unreadable == []

    def teardown(self):
        if hasattr(self, "story"):
            try:
                assert resolve_again(self.case().state) == []
                assert self.story("close --inconclusive enough")["state"] == "inconclusive"
            finally:
                os.chdir(self.home)
                self.folder.cleanup()


TestInvestigation = Investigation.TestCase
TestInvestigation.settings = settings(
    max_examples=int(os.environ.get("RULEOUT_TEST_EXAMPLES", 25)),
    stateful_step_count=25,
    phases=[Phase.generate],
)
