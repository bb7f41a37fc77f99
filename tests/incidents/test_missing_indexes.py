"""Queries that timed out once a migration had filled tables with no indexes.

Source: Eric Fritz, on Sourcegraph's move from SQLite to Postgres,
https://github.com/efritz/blog/blob/3cdf2d5a607386ab64dc600b1e9c67c8138ce338/content/articles/2020-10-19-migrating-to-postgres.md
"""

from tests.incidents.incident import assumption, check, hypothesis

HANGS = "the request hangs"
MODEL = (
    assumption("reaches_db", "The queries reach the database", "db_cpu", "busy", "routing"),
    hypothesis(
        "never_arrives",
        f"a route is wrong -> queries go astray -> nothing answers -> {HANGS}",
        negates="reaches_db",
    ),
    hypothesis(
        "bad_tuning",
        f"the database is tuned for reads -> writes swamp it -> queries queue -> {HANGS}",
        predicts={"load_with_indexes": "stays"},
    ),
    hypothesis(
        "migration_load",
        f"the migration runs -> it takes the CPU -> queries starve -> {HANGS}",
        predicts={"load_with_indexes": "stays"},
    ),
    hypothesis(
        "client_timeout",
        f"a proxy or driver gives up -> answers are cut off -> results are lost -> {HANGS}",
        predicts={"db_egress": "normal", "load_with_indexes": "stays"},
    ),
    hypothesis(
        "no_indexes",
        f"the schema has no indexes -> reads scan whole tables -> they slow with size -> {HANGS}",
        predicts={"schema": "no_indexes", "plan": "scan", "load_with_indexes": "drops"},
    ),
    check("db_cpu", "production-metrics", {"busy": {"number": "> 50"}, "idle": {}}),
    check("db_egress", "production-metrics", ["normal", "near_zero"], reliability="interpreted"),
    check("schema", "repo-code", ["no_indexes", "indexed"]),
    check("plan", "production-db", ["scan", "index"], otherwise="index"),
    check("load_with_indexes", "production-metrics", ["drops", "stays"], cost=20),
)


def test_good_news_goes_stale_and_a_fix_takes_three_tries(case):
    case.do('open slow-queries --symptom "Code intelligence requests hang"')
    case.do('scope --layer metric --query "request latency"')
    case.captures("evening", "old, new and migrated data all read well", "--source live-api")
    case.do('change "The migration fills the tables overnight" --outside')
    assert case("show E1")["fields"]["stale since"] == "C1"

    case.do('observe --for symptom --source user-report --text "I only get a spinner"')
    assert "TC19" in case.modelled(*MODEL, code=1)
    case.captures("latency", "all end at 10 s", "--for symptom --source production-metrics")
    case.modelled(*MODEL)

    case.sees("db_cpu", "80")
    assert case.status["next"][0] == "ruleout run plan", "the cheap, decisive check"
    case.sees("db_egress", "near_zero")
    assert case.statuses["client_timeout"] == "weakened"
    case.sees("schema", "no_indexes")
    assert len(case.candidates) == 4
    case.do('change "Add indexes" --kind fix --evidence E6', 1)
    case.sees("plan", "scan")
    assert case.candidates == ["no_indexes"]

    case.do('change "Add unique indexes: fails on duplicates" --kind fix --done --evidence E7')
    before = case.statuses
    case.captures("duplicates", "a second bug multiplies writes", "--source production-db")
    assert case.statuses == before, "a side finding moves nothing"
    case.do('note --next "Mend the parallel inserter, which writes rows twice"')

    # Even a failed attempt makes the plan stale. Leave is refused, but what is done is recorded.
    case.do('change "Add plain indexes" --kind fix --evidence E7', 1)
    case.do('change "Add plain indexes: the large ones fail" --kind fix --done --evidence E7')
    case.do('change "Raise the temp-file limit, and finish" --kind fix --done --evidence E7')
    case.sees("load_with_indexes", "drops")
    assert [h for h, status in case.statuses.items() if status != "rejected"] == ["no_indexes"]

    case.weighs("The duplicate rows slow the reads. No: load fell while they were still there")
    assert case.failing == ["TC10"]
    case.do('waive TC10 --reason "the indexes now exist, so the scan cannot be seen again"')
    case.do("accept")
    assert case.verdict == ("accepted", ["no_indexes"], ["after-change", "waived"])
    assert "parallel inserter" in case.report
