"""Cases of every shape, each made in the current folder and named `drops`."""

import json
from pathlib import Path

from ruleout.ledger import Draft
from ruleout.project import Project, store
from tests.story import BASE, CHAIN, MODEL, rival

# Markup of every kind, with a canary that shows wherever some of it is obeyed.
MARKUP = (
    "<script>document.title='ran'</script><img src=canary.png><canary a=\"'\">"
    " [canary](canary.md) ![canary](canary.png) !E1 **canary** `canary` | a | {{ 7*7 }} &amp;"
)
LINES = (
    f"{MARKUP}\n```\n# canary\n</pre></details>\n~~~\n\x1b[31mred\x1b[0m \u202e\n[E1]: canary.md"
)


def empty(story):
    story('open drops --symptom "2% of webhooks never become orders"')


def under_way(story):
    story.confirmed().model()
    story("run")


def accepted(story):
    story.ready()("accept")


def reopened(story):
    story.confirmed().model()
    story('change "log the queue depth" --kind observability --done')
    story.run_all().reviewed()
    story(
        'checkpoint create --task "Size the queue" --confidence 0.9',
    )
    story("accept")
    story('taint E4 --reason "the replica was an hour behind"')


def by_hand(story):
    story.by_hand()
    story(
        f'hypothesis queue --chain "{CHAIN}" --falsifier "the queue is never full"'
        ' --observable "the depth table"'
    )
    story(f'hypothesis lock --chain "{CHAIN}" --falsifier "no lock is held"')
    story('observe --for queue --source production-db --text "depth 1000 of 1000"')
    story("mark queue compatible --evidence E3")
    story('mark lock rejected --priority Occam --rationale "the queue explains it all"')
    story('review --equivalence "only one is left"')
    story.reviewed()("accept")


def hostile(story):
    """Markup wherever a user can put text."""
    story.world(symptom=LINES)
    story(["open", "drops", "--symptom", LINES, "--where", MARKUP])
    story(["scope", "--layer", "db-row", "--query", MARKUP, "--gap", MARKUP])
    story.look()
    chain = json.dumps(" -> ".join([MARKUP, "# canary", "1. canary", "> canary"]))
    claim = json.dumps(MARKUP)
    story.model(
        MODEL.replace(f'"{CHAIN}"', chain).replace('"Production runs this checkout"', claim)
    )
    story.run_all().reviewed()
    story(["observe", "--source", "document", "--", "sh", "-c", 'echo "$0" >&2', MARKUP])
    story(["taint", "E6", "--reason", MARKUP])
    story(["review", "--alternative", MARKUP, "--class", f"caching={MARKUP}"])
    story(["note", LINES, "--doubt", MARKUP, "--next", MARKUP])
    story(["checkpoint", "create", "--task", MARKUP, "--confidence", "0.9"])
    with Path("investigations/tooling-inventory.md").open("a") as inventory:
        inventory.write(f"\n| <canary> | direct | {MARKUP} |\n")
    story("accept")
    story(["seal", "--share", *story("status")["evidence"]])  # so that the views hold the output


def wide(story, rivals=200):
    """A model of 200 hypotheses."""
    names = [f"shard_{number}" for number in range(1, rivals)]
    story.world(**dict.fromkeys(names, "no"))
    story.confirmed().model(BASE + "".join(map(rival, names)))
    for check in ("build", "shard_1_seen", "shard_2_seen"):
        story(f"run {check}")


def append_raw(case, drafts):
    """Records as another client writes them. Each draft is a type, a text and attributes."""
    with Project() as project, store(project).transaction(case):
        ledger = store(project)
        for number, (kind, text, attributes) in enumerate(drafts, ledger.count(case)):
            links = {}
            if kind == "HypothesisEvent":
                links["prevHyp"] = (ledger.last(case, kind) or ledger.first(case)).record_sha256
                if seen := ledger.last(case, "Evidence"):
                    links["citedEvidence"] = [seen.record_sha256]
            ledger.append(Draft(kind, case, text, f"{text} ({number})", attributes, links))


def long(story, records=5000, rivals=200):
    """5,000 records, in which 200 hypotheses are stated and all but three rejected."""

    def drafts():
        for number in range(rivals):
            about = {"event": "mechanism-stated", "hypothesis_id": f"shard_{number}"}
            yield "HypothesisEvent", CHAIN, about
        for number in range(rivals):
            for _ in range(records // rivals - 2):
                yield "Evidence", f"shard {number} lost 0 rows", {"source": "production-db"}
            about = {"event": "status-changed", "hypothesis_id": f"shard_{number}"}
            status = "rejected" if number < rivals - 3 else "compatible"
            yield "HypothesisEvent", status, about | {"new_status": status, "reason": "evidence"}

    story.confirmed()
    append_raw("drops", drafts())


SMALL = (empty, under_way, accepted, reopened, by_hand, hostile)
