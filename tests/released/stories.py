"""How each frozen case came about. Only the release ran these; a later gate may refuse them."""

from pathlib import Path

from tests.released.calling import BASE, CHAIN, CLASSES, LOOK, MODEL, REVIEW, ask, do, rival, world

STORIES = {}
CHECKS = ("run build", "run queue_seen", "run lock_seen")


def story(tell):
    STORIES[tell.__name__.replace("_", "-")] = tell


def opened(case, flags=""):
    do(
        f'open {case} --symptom "2% of webhooks never become orders" {flags}',
        'scope --layer db-row --query "cat world/symptom" --gap "no log of the broker"',
        LOOK,
    )


def modelled(case, text=MODEL):
    Path(f"investigations/{case}/model.toml").write_text(text)
    do(f"model investigations/{case}/model.toml")


def solved(case, text=MODEL):
    modelled(case, text)
    while ask("run").get("outcome"):
        pass


def accepted(case, text=MODEL):
    opened(case)
    solved(case, text)
    do(REVIEW, "accept")


@story
def confirmed(case):
    opened(case, '--where eu --when "since März" --who shops --not refunds --kind transport')
    do("kind transport --off")
    solved(case)
    do(
        "observe --source live-api --confidence 0.95 --decay market --for queue -- echo full",
        'note "The drops began in March" --doubt "one host only" --next "alert on depth"',
        REVIEW,
        "accept",
    )


@story
def matchers(case):
    world(queue="depth 97%", lock="INFO all quiet", cache="", disk=15, pool="WARN waits 3")
    all_three = "{ yes = { match = 'WARN', number = '> 50', exit = 0 }, no = {} }"
    accepted(
        case,
        BASE
        + rival("lock", r"{ yes = { match = '^ERROR \d+' }, no = {} }")
        + rival("cache", "{ yes = { exit = 0 }, no = { exit = [1] } }", "grep -q x world/cache")
        + rival("disk", "{ yes = { number = '>= 20' }, no = { number = '>= 0, < 20' } }")
        + rival("pool", all_three, more='otherwise = "no"\nok_exit = [3]\ntimeout = 30')
        + rival(
            "queue",
            "{ yes = { number = '>= 90%' }, no = {} }",
            more='otherwise = "no"\ncost = 9\norigin = "broker"',
        ),
    )


LONG_FORM = f"""\
symptom = "wait_ms + query_ms > 1000"
{BASE}
[vars]
wait_ms = {{ type = "int", min = 0 }}
query_ms = {{ type = "real", min = 0 }}
pool = {{ enum = ["free", "exhausted"] }}
indexed = "bool"

[rules.normative]
prompt = "wait_ms < 100"

[rules.causal]
waiting = "wait_ms >= 1001 if pool == 'exhausted' or old_worker else wait_ms < 10"
scanning = "query_ms < 50 if indexed else query_ms > 2000"

[invariants.one_pool]
claim = "All workers share one pool"
kind = "data"

[hypotheses.pool_exhausted]
chain = "{CHAIN}"
when = "pool == 'exhausted'"
falsifier = "gauge"
prior = 2
class = "concurrency"

[hypotheses.missing_index]
chain = "{CHAIN}"
when = "not indexed"
falsifier = "plan"

[checks.gauge]
source = "production-metrics"
run = "cat world/gauge"
outcomes = {{ waiting = {{ when = "wait_ms >= 100", number = ">= 100" }}, idle = {{}} }}

[checks.plan]
source = "production-db"
run = "cat world/plan"
outcomes = {{ scan = {{ when = "query_ms > 500" }}, seek = {{}} }}
"""


@story
def long_form(case):
    world(gauge=1400, plan="seek")
    accepted(case, LONG_FORM)


@story
def two_causes(case):
    world(lock="yes")
    opened(case)
    solved(case)
    do(REVIEW, "accept queue lock")


@story
def by_hand(case):
    opened(case)
    do(
        'skip-model --would-check "two rivals" --may-miss "joint causes"',
        'skip-model --reply "yes, skip the model"',
        'assume build --claim "production runs this" --falsifier "the hash differs"',
        "observe --for build --source deployed-config -- cat world/build",
        f'hypothesis old_worker --negates build --chain "{CHAIN}" --falsifier "same hash"',
        "mark old_worker rejected --evidence E2",
        f'hypothesis queue --chain "{CHAIN}" --falsifier "never full" --class async-boundaries',
        "observe --for queue --source production-db -- cat world/queue",
        "mark queue compatible --evidence E3",
        REVIEW,
        'review --equivalence "only one is left"',
        "accept",
    )


@story
def qualified(case):
    opened(case)
    modelled(case)
    do(
        "run build",
        "observe --check queue_seen --text yes",
        'mark lock rejected --priority Occam --rationale "one cause is enough"',
        'change "a deploy" --outside',
        'waive TC10 --reason "that host is gone"',
        REVIEW,
        "accept",
    )


@story
def fixed(case):
    accepted(case)
    do('change "raise the cap" --kind fix --evidence E3', 'change "raised it" --kind fix --done')
    world(symptom=0, queue="no")
    do(LOOK, "seal")


@story
def redacted(case):
    opened(case)
    do('observe --source user-report --text "a private address"')
    solved(case)
    do(REVIEW, "accept", 'redact E2 --reason "it held an address"')


@story
def doubtful_number(case):
    """The count is 3. The release read the footer's 250."""
    world(queue="3\nelapsed 250 ms")
    accepted(case, BASE + rival("queue", "{ yes = { number = '>= 90' }, no = {} }") + rival("lock"))


@story
def doubtful_silence(case):
    """The lock's check printed nothing but an error, and the release took the catch-all."""
    silent = "echo 'error: no connection' >&2"
    accepted(
        case, BASE + rival("queue") + rival("lock", "{ yes = { match = 'held' }, no = {} }", silent)
    )


@story
def surplus_rival(case):
    """The lock's one prediction came true, and the release rejected it as the queue sufficed."""
    world(lock="yes")
    opened(case)
    modelled(case, BASE + rival("queue") + rival("lock", more=""))
    do(*CHECKS, REVIEW, "accept")


@story
def symptom_of_zero(case):
    """The look at the symptom printed 0."""
    world(symptom=0)
    accepted(case)


@story
def second_try(case):
    """A check went against the cause, and was withdrawn twice before it agreed."""
    world(queue="no")
    opened(case)
    modelled(case)
    do("run build", "run queue_seen", 'taint E3 --reason "a stale replica"')
    do("run queue_seen", 'taint E4 --reason "stale again"')
    world()
    do("run queue_seen", "run lock_seen", REVIEW, "accept")


@story
def post_hoc(case):
    world(queue=40)
    opened(case)
    modelled(case, BASE + rival("queue", "{ yes = { number = '> 90' }, no = {} }") + rival("lock"))
    do(*CHECKS)
    solved(case, BASE + rival("queue", "{ yes = { number = '> 30' }, no = {} }") + rival("lock"))
    do(REVIEW, "accept")


@story
def after_change(case):
    opened(case)
    do('change "a restart" --done --evidence E1')
    solved(case)
    do(LOOK, REVIEW, "accept")


@story
def reopened(case):
    accepted(case)
    do('taint E3 --reason "the wrong host"')


@story
def inconclusive(case):
    opened(case)
    do('close --inconclusive "the logs of that night are gone"', "seal")


@story
def mitigated(case):
    opened(case, "--severity business-critical")
    do(
        'change "restart" --kind mitigation --done --evidence E1',
        'close --mitigated "a restart"',
        "seal",
    )


@story
def raw(case):
    """Another client's records, with nothing of ruleout's own in them."""
    last = {}

    def write(kind, text, flags):
        line = f'record {kind} --work-package-id {case} --title Raw --text "{text} {len(last)}"'
        last[kind] = last[len(last)] = do(f"{line} {flags}")["text_sha256"]
        return last[kind]

    def event(name, about, text="Said", flags=""):
        previous = last.get("hypothesis-event", last["report"])
        flags += f" --event {name} --hypothesis-id {about} --prev-hyp {previous}"
        write("hypothesis-event", text, flags)

    def evidence():
        flags = "--source production-db --reliability direct"
        return write("evidence", "Seen", f"{flags} --parent-hyp-event {last['hypothesis-event']}")

    def model(trigger):
        links = f"--prev-model {last.get('model-change', last['report'])}"
        links += f" --parent-hyp-event {last['hypothesis-event']}"
        write("model-change", "sig A {}", f"--solver-result sat --trigger {trigger} {links}")

    write("report", "Orders go missing", "--version 1")
    event("symptom-claimed", "H0", "The ceiling is the database row")
    evidence()
    model("initial")
    event("assumptions-audited", "H0", "Production runs this commit")
    evidence()
    for name, status in (("H2", "rejected"), ("H1", "compatible")):
        event("created", name)
        event("mechanism-stated", name, CHAIN)
        event("counterfactual-stated", name, f"{name} is false if the row exists")
        event("observability-assessed", name)
        cited = f"--cited-evidence {evidence()}"
        event("status-changed", name, flags=f"--new-status {status} --reason evidence {cited}")
    model("fact-integration")
    event("alternative-considered", "H1", "None of: " + CLASSES.replace(",", ", "))
    event("equivalence-checked", "H1")
    event("accepted", "H1", flags=cited)
    do(f"seal --case {case}")


@story
def mid_flight(case):
    """Left open, with checkpoints that rest on it. It is the project's current case."""
    opened(case)
    modelled(case, BASE + rival("queue") + rival("lock", "{ yes = { match = 'yes' }, no = {} }"))
    do(
        "run build",
        "run lock_seen",
        'checkpoint create --task "Read the build" --confidence 0.95 --watch world/build',
        'checkpoint create --task "Copy the orders" --confidence 0.9 --assumptions "ids are unique"'
        """ --external-state '{"rows": 120, "irreversible_actions": ["sent mail"]}'""",
        'checkpoint taint --assumption "ids are unique" --reason "three ids repeat"',
        'checkpoint create --task "Copy by shop" --confidence 0.9 --reasoning "ids repeat"',
        'checkpoint create --task "Watch prices" --confidence 0.8 --decay market --chain side',
        "seal",
    )
