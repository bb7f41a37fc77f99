"""Chat rooms broken by a correct clean-up job that met a corrupt index.

Source: the Matrix.org team,
https://github.com/matrix-org/matrix.org/blob/22683e45e3fd2f4008bce35bde757230fe96f500/content/blog/2025/07/2025-07-23-postgres-corruption-postmortem.md
"""

from tests.incidents.incident import assumption, check, hypothesis

BROKEN = "the room fails"
MODEL = (
    assumption("no_compressor", "The state compressor does not run here", "compressor_runs", "no"),
    hypothesis(
        "compressor",
        f"the compressor runs -> it rewrites state wrongly -> a group is emptied -> {BROKEN}",
        negates="no_compressor",
    ),
    hypothesis(
        "bad_writes",
        f"state is created -> it is written wrongly -> the group starts empty -> {BROKEN}",
        predicts={"once_sound": "no"},
    ),
    hypothesis(
        "cleanup_job",
        f"the job reaches an old range -> it deletes unused groups -> live rows go too -> {BROKEN}",
        predicts={"job_off": "damage_stops", "guard": "trips"},
    ),
    hypothesis(
        "wrong_deletes",
        f"the server or its driver errs -> it names a live group -> that is deleted -> {BROKEN}",
        predicts={"wire": "names_the_group"},
    ),
    hypothesis(
        "pooler",
        f"the pooler mixes up statements -> a delete is altered -> live rows go -> {BROKEN}",
        predicts={"direct_select": "own_rows"},
    ),
    hypothesis(
        "corrupt_index",
        f"index entries dangle -> a sound delete follows them -> other rows go -> {BROKEN}",
        predicts={"direct_select": "foreign_rows", "index_checker": "damaged"},
    ),
    check("compressor_runs", "user-report", ["yes", "no"], how="Ask the operators"),
    check("once_sound", "production-db", ["yes", "no"]),
    check("job_off", "production-db", ["damage_stops", "goes_on"], otherwise="goes_on"),
    check("guard", "production-logs", ["trips", "quiet"]),
    check("wire", "production-logs", ["names_the_group", "never_names_it"]),
    check("direct_select", "production-db", ["own_rows", "foreign_rows"], otherwise="own_rows"),
    check("index_checker", "production-db", ["damaged", "clean"]),
)
SPREADING = (
    hypothesis(
        "still_spreading",
        f"the fault is active -> new entries are corrupted -> new rows are exposed -> {BROKEN}",
        predicts={"target_age": "new_rows", "backup_pages": "not_there"},
    ),
    check("target_age", "production-db", ["new_rows", "old_rows"]),
    check("backup_pages", "production-db", ["not_there", "already_dangling"]),
)


def test_two_causes_are_accepted_and_the_one_beneath_them_stays_open(case):
    case.do('open rooms --symptom "Rooms lose their state" --severity data-integrity-critical')
    case.do('scope --layer db-row --query "the state groups of a broken room"')
    case.captures("groups", "the groups are empty", "--for symptom --source production-db")
    case.modelled(*MODEL)

    case.do("observe --check compressor_runs --outcome no")
    assert case.statuses["compressor"] == "rejected"
    case.captures("errors", "0 0 0 48 1100 3610 6902", "--source production-logs --facet timeline")
    case.captures("history", "no change near 27 June", "--source git-history")
    case.sees("once_sound", "yes")
    assert case.statuses["bad_writes"] == "rejected"

    # Switching the job changes what happens next, and not the damage already seen.
    case.do('change "Disable the job" --kind mitigation --done --evidence E1 --affects job')
    case.sees("job_off", "damage_stops", "--absence-sources 1/1")
    assert case.candidates == ["cleanup_job"]
    assert {case.statuses[h] for h in ("wrong_deletes", "pooler", "corrupt_index")} == {"weakened"}
    case.do("accept cleanup_job", 1)

    case.do('change "Guard against deleting state in use" --kind observability --done')
    case.do('change "Enable the job again" --done --evidence E6 --affects job')
    case.sees("guard", "trips")
    case.sees("wire", "never_names_it")
    assert case.statuses["wrong_deletes"] == "rejected"
    case.captures(
        "replay", "the same delete hits other rows", "--for corrupt_index --source experiment"
    )
    case.sees("direct_select", "foreign_rows")
    assert case.statuses["pooler"] == "rejected"
    assert case.candidates == ["cleanup_job + corrupt_index"]
    case.captures("standby", "millions of groups, in one old range", "--source production-db")

    # Direct evidence can be false. It is recorded, and blocks the verdict until it is explained.
    assert "E10" in case.sees("index_checker", "clean"), "the reply names what it contradicts"
    assert case.status["solver"] == "contradiction"
    assert "X2" in case.failing
    case.do('taint E12 --reason "the checker cannot see this kind of damage"')
    assert case.candidates == ["cleanup_job + corrupt_index"]

    case.modelled(*MODEL, *SPREADING)
    case.sees("target_age", "new_rows")
    assert case.statuses["still_spreading"] == "weakened"
    case.sees("backup_pages", "already_dangling")
    assert case.statuses["still_spreading"] == "rejected"

    case.weighs("A recent release did it. No: nothing changed near the onset")
    case.do('note --doubt "What corrupted the index is unknown. Hardware is only a guess"')
    case.do("accept")
    qualifiers = ["after-change", "reported-evidence", "withdrawn"]
    assert case.verdict == ("accepted", ["cleanup_job", "corrupt_index"], qualifiers)

    case.do('change "Rebuild the index" --kind fix --done --evidence E10')
    case.do('change "Restore the lost rows from a backup" --kind fix --done --evidence E1')
    assert case.status["state"] == "accepted"
    assert "What corrupted the index is unknown" in case.report
