"""The command as its users meet it: sizes, JSON, bad input, secrets, worktrees and the API."""

import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import ruleout
from ruleout.case.vocabulary import CLASSES
from ruleout.cli.parsing import all_parsers, parse
from ruleout.command.catalog import OPS
from tests.story import BASE, CHAIN, MODEL, rival
from tests.support import loaded_by_python_itself
from tests.support import ruleout as command

SECRET = "ghp_" + "a1B2" * 9


def test_six_hypotheses_and_six_checks_take_13_commands_and_4_kb(story):
    names = ("pool", "dedup", "lock", "cache", "queue")
    story.world(pool="no", dedup="no")
    Path("model.toml").write_text(BASE + "".join(map(rival, names)))
    script = [
        'open webhook-drops --symptom "2% of webhooks never become orders"',
        'scope --layer db-row --query "cat world/symptom"',
        "observe --for symptom --source production-db -- cat world/symptom",
        "model model.toml",
        *["run"] * 6,
        f'review --alternative "the provider under-reports" --class {",".join(CLASSES)}=absent',
        "accept",
    ]
    printed = "".join(map(story.text, script))
    assert "Accepted queue: confirmed by elimination." in printed
    assert len(script) <= 13
    assert len(printed.encode()) < 4000


def test_status_stays_small_however_large_the_case(story):
    names = [f"{'a_very_long_name_' * 3}{n}" for n in range(120)]
    story.confirmed("--kind fix,numeric,regression,dynamic-data,wrong-value")
    story(["note", "日本語" * 3000])
    story.model(BASE + "".join(rival(name, run=f"echo no # {name * 9}") for name in names))
    for _ in range(12):
        story("run")
    story(["change", "é" * 5000, "--done", "--kind", "fix"])
    text = story.text("status")
    assert len(text.encode()) < 1500
    assert "next: ruleout run " in text


def test_a_write_says_what_it_wrote(story):
    story.confirmed()
    assert story.model()["solver_result"] == "sat"
    reply = story("run")
    assert (
        reply.items()
        >= {
            "ok": True,
            "id": "E2",
            "reliability": "direct",
            "check": "build",
            "outcome": "same",
        }.items()
    )
    shown = story("show E2")
    assert (shown["text_sha256"], shown["record_sha256"]) == (
        reply["text_sha256"],
        reply["record_sha256"],
    )
    assert story.look().keys().isdisjoint({"check", "outcome", "solver_result"})


@pytest.mark.parametrize(
    ("flags", "reliability"),
    [
        ("--source production-logs --age 6d", "direct"),
        ("--source production-logs --age 7d", "inferred"),
        ("--source production-db --age 30d", "direct"),
        ("--source production-db --field-temporality scheduled", "inferred"),
        ("--source production-logs --absence-sources 2/3", "inferred"),
        ("--source production-logs --absence-sources 3/3", "direct"),
        ("--source reproduction --replay version=1,2", "interpreted"),
        ("--source live-api --reliability inferred", "inferred"),
        ("--source git-history", "interpreted"),
        ("--source mobile-app-code --field-temporality snapshot", "unreliable-source"),
    ],
)
def test_reliability_follows_the_source(story, flags, reliability):
    assert story.opened()(f"observe {flags} --text seen")["reliability"] == reliability


def test_reliability_cannot_be_raised(story):
    error = story.opened().refused("observe --source repo-code --reliability direct -- touch ran")
    assert error["code"].startswith("TC20")
    assert not Path("ran").exists()


def test_weak_evidence_only_weakens(story):
    story.confirmed().model()
    story("observe --check lock_seen --source repo-code --outcome no --text 'no lock is taken'")
    assert story.statuses["lock"] == "weakened"
    assert story.run_all().statuses["lock"] == "rejected"


def test_reported_support_qualifies_until_it_is_captured(story):
    story.confirmed().model()
    story("observe --check lock_seen --text no")
    assert story.run_all().reviewed()("status")["qualifiers"] == ["reported-evidence"]
    story("run lock_seen")
    assert story("accept")["qualifiers"] == []


def test_pasted_output_of_a_failed_command_has_no_outcome(story):
    story.confirmed().model()
    assert "outcome" not in story("observe --check lock_seen --text no --exit-code 2")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("stats", "Did you mean status?"),
        ("status --case drop", "Did you mean drops?"),
        ("show E9", "E1"),
        ("run queue", "Did you mean queue_seen?"),
        ("observe --check lock_seen --outcome maybe --text x", "yes, no"),
        ("observe --sorce live-api --text x", "Did you mean --source?"),
        ("observe --source prod-db --text x", "Did you mean production-db?"),
        ("observe --source live-api echo hi", "after --"),
        ("observe --source live-api", "--text"),
        ("observe --source live-api --text x -- echo hi", "one of"),
        ("observe --source live-api --file nowhere", "nowhere"),
        ("observe --source live-api --text x --confidence nan", "0 to 1"),
        ("observe --source live-api --text x --age 9", "9d"),
        ("observe --source live-api --text x --absence-sources 4/3", "2/3"),
        ("observe --source live-api --text x --baseline main", "repo=same"),
        ("observe --source live-api --timeout 0 -- true", "above 0"),
        ("observe --source live-api --for lok --text x", "Did you mean lock?"),
        ("review --class cashing=none", "Did you mean caching?"),
        ('review --alternative "..."', "your own words"),
        ("open ../up --symptom x", "letters"),
        ("open fine", "--symptom"),
        ("model nowhere.toml", "nowhere.toml"),
        ("taint queue --reason x", "M1 declares it"),
        ("close", "--mitigated"),
    ],
)
def test_bad_input_names_the_cause_and_writes_nothing(story, line, said):
    story.confirmed().model()
    assert said in story.refused(line, 2)["message"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('source = "deployed-config"', 'source = "deploy-config"', "checks.build.source"),
        ('run = "cat world/build"', "", "checks.build: give `run`"),
        (f'chain = "{CHAIN}"', 'chain = "it breaks"', "hypotheses.old_worker.chain"),
        ("negates =", 'class = "drift"\nnegates =', "hypotheses.old_worker.class"),
        ("otherwise", "otherwize", "Did you mean otherwise?"),
    ],
)
def test_a_broken_model_names_its_file_and_key(story, old, new, said):
    message = story.confirmed().model(MODEL.replace(old, new), 2)["error"]["message"]
    assert "model.toml" in message
    assert said in message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_model_as_windows_saves_it(story, encoding):
    Path("my model.toml").write_bytes(MODEL.replace("\n", "\r\n").encode(encoding))
    assert len(story.confirmed()('model "my model.toml"')["candidates"]) == 4


@pytest.mark.parametrize("kind", ["", "--kind transport"])
def test_the_starter_records_once_it_is_filled_in(story, kind):
    starter = Path(story.confirmed(kind)("model")["path"])
    story.refused(f"model {starter}", 2)
    starter.write_text(starter.read_text().replace("...", "true"))
    assert not story("model")["written"]
    assert story(f"model {starter}")["notes"] == []


def test_a_transport_model_needs_liveness(story):
    story.opened(symptom="connection refused by billing").look()
    assert story.model(code=1)["error"]["code"].startswith("TC31")
    story("kind transport --off")
    story.model()


def test_the_inventory_is_kept_and_added_to(story):
    inventory = Path("investigations/tooling-inventory.md")
    inventory.parent.mkdir()
    inventory.write_bytes("# Ours\r\n| Logs | direct | ssh |".encode("utf-16"))
    story.opened()
    assert (
        inventory.read_bytes()
        .decode("utf-16")
        .endswith("ssh |\r\n- drops: db-row, by `cat world/symptom`\r\n")
    )


def test_no_secret_reaches_the_disk_and_a_masked_check_still_runs(story):
    Path("world/key").write_text(SECRET)
    story.opened(symptom=f"calls with {SECRET} fail").look()
    story(f"observe --source live-api --verdict {SECRET} -- echo {SECRET}")
    story(f"note {SECRET} --doubt {SECRET}")
    story.model(BASE + rival("queue", run=f"grep -q {SECRET} world/key && echo yes"))
    story.run_all().reviewed()("accept")
    places = [*Path(".ruleout").rglob("*"), *Path("investigations").rglob("*.*")]
    stored = filter(Path.is_file, places)
    assert [file for file in stored if SECRET.encode() in file.read_bytes()] == []


def test_terminal_escapes_never_come_back(story):
    story.opened(symptom="red \x1b[31malert\x1b]0;title\x07")
    story(["observe", "--source", "live-api", "--", "printf '\\033[2Jgone\\377'"])
    printed = "".join(map(story.text, ("status", "log", "show E1", "list", "search alert")))
    assert "alert" in printed
    assert "\x1b" not in printed


def test_a_command_from_elsewhere_needs_trust_once(story, tmp_path_factory, monkeypatch):
    story.confirmed().model(MODEL.replace("cat world/build", "touch ran; echo same"))
    bundle = Path(story("export case.jsonl")["bundle"]).resolve()
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    story(f"import {bundle}")
    story("use drops")
    assert "touch ran" in story.refused("run")["message"]
    assert story.refused("observe --again E1")["code"] == "untrusted"
    assert not story("run --dry-run")["trusted"]
    assert not Path("ran").exists()
    story("run --trust")
    story("run build")


def test_search_finds_an_old_symptom_and_its_cause(story):
    story.ready()("accept")
    story('open other --symptom "the nightly export is slow"')
    story("observe --source production-logs --text 'ECONNRESET from s3'")
    (match,) = story('search "orders missing for webhook"')["matches"]
    assert (match["case"], match["summary"]["cause"]) == ("drops", ["queue"])
    assert story("search econnreset")["matches"][0]["hits"] == [
        {"id": "E1", "excerpt": "ECONNRESET from s3"}
    ]
    assert story('search "this path"')["matches"][0]["hits"][0]["excerpt"] == "not on this path"
    assert story("search 100%_")["matches"] == []


def test_worktrees_share_the_store_and_not_the_current_case(story, scratch):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (
        ["init", "-q"],
        ["commit", "-q", "--allow-empty", "-m", "Start"],
        ["worktree", "add", "-q", "-b", "side", "side tree"],
    ):
        subprocess.run(["git", *who, *words], check=True)
    story.confirmed()
    assert command("open", "side", "--symptom", "slow", cwd=scratch / "side tree").returncode == 0
    assert {c["case"]: c["current"] for c in story("list")["cases"]} == {
        "drops": True,
        "side": False,
    }
    assert len(story("show E1")["fields"]["commit"]) == 40


def test_racing_processes_leave_one_label_each_and_a_fresh_verdict(story):
    story.confirmed().model()
    story("run")
    checks = ["queue_seen", "lock_seen", "cache_seen"] * 2
    with ThreadPoolExecutor(len(checks)) as pool:
        replies = [
            json.loads(done.stdout)
            for done in pool.map(lambda c: command("run", c, "--json"), checks)
        ]
    assert sorted(reply["id"] for reply in replies) == [f"E{n}" for n in range(3, 9)]
    assert story.reviewed()("accept")["qualifiers"] == []


def test_the_python_api_is_the_commands(story):
    with ruleout.Project() as project:
        ruleout.open_case(project, "drops", symptom="orders go missing")
        ruleout.scope(project, layer="db-row", query="the lost count")
        ruleout.observe(project, for_="symptom", source="production-db", command=["echo", "96"])
        with pytest.raises(ruleout.Refused):
            ruleout.accept(project)
        Path("model.toml").write_text(MODEL)
        ruleout.model(project, "model.toml")
        assert ruleout.run(project).outcome == "same"
        assert ruleout.status(project).hypotheses == story.statuses
    assert all(callable(getattr(ruleout, name)) for name in ruleout.__all__)


def test_every_command_has_an_example_that_parses():
    for name, _, parser in all_parsers():
        assert f"ruleout {name}" in (parser.epilog or ""), name
    for op in OPS.values():
        parse(op, shlex.split(op.example.split(">")[0] if op.name == "schema" else op.example))


@pytest.mark.parametrize("line", ["status", "observe --source live-api -- true", "run"])
@pytest.mark.usefixtures("unmeasured")
def test_the_common_path_loads_nothing_heavy(story, line):
    story.confirmed().model()
    code = (
        f"import sys; from ruleout.cli.main import main; main({line.split()}); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    heavy = {"z3", "jinja2", "mcp", "cryptography", "psycopg", "re2", "dataclasses", "inspect"}
    assert not heavy & set(loaded.stdout.split()) - loaded_by_python_itself()
    spared = {"argparse", *["hashlib", "subprocess", "datetime"] * (line == "status")}
    assert not spared & set(loaded.stdout.split())


def test_a_failing_test_is_one_step_from_being_the_symptom(story):
    advised = story.opened()("observe --for symptom --source reproduction -- false")["next"][0]
    assert advised == "ruleout observe --again E1 --ok-exit 1"
    assert story(advised)["next"] == ["ruleout model"]


def test_weak_evidence_against_an_assumption_leaves_it_doubted(story):
    story.confirmed().model()
    story("observe --check build --source repo-code --text different")
    assert story("status")["assumptions"] == {"current_build": "doubted"}
    assert story("show current_build")["status"] == "doubted"


def test_a_remedy_quotes_the_models_file(story):
    Path("my model.toml").write_text(MODEL.replace(CHAIN, "too short"))
    error = story.confirmed().refused('model "my model.toml"', 2)
    assert error["next"] == 'ruleout model "my model.toml"'


def test_a_taints_reason_can_be_redacted(story):
    story.ready()('taint E4 --reason "the row of a named customer"')
    story("redact T1 --reason private")
    assert "named customer" not in story.text("report") + story.text("log")
