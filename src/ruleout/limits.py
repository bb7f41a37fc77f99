"""Every stated limit. Past one, the request is refused or the work is cut short, by name."""

from typing import Any

# Records, requests and bundles
RECORD_TEXT_BYTES = 8 * 1024 * 1024
RECORD_NAME_BYTES = 1000  # a package id and a type must fit in one PostgreSQL index entry together
NESTING_DEPTH = 100
SEARCH_PATTERN_BYTES = 4096
TOKEN_NAME_CHARACTERS = 64
REQUEST_BYTES = 16 * 1024 * 1024
BUNDLE_BYTES = 256 * 1024 * 1024
SEAL_BYTES = 128 * 1024
SETTINGS_BYTES = 4 * 1024 * 1024  # of an agent client's file

# Commands
COMMAND_SECONDS = 120.0
SETUP_SECONDS = 600.0  # of a probe's set-up
BUDGET_SECONDS = 90.0  # for all the runs of one call: agents' shells stop a command at 120
FITTED_SECONDS = 3600.0  # the most that a default budget grows to, on a terminal or in CI
SEEKING_RUNS = 60  # these find a symptom of 5% in 19 tries of 20
KEPT_OUTPUT_BYTES = 64 * 1024
SPOOL_BYTES = 1024 * 1024 * 1024  # of temporary file, for the output that is not kept
EXTRACT_BYTES = 64 * 1024 * 1024  # of output, which `extract` holds in memory
EXPERIMENT_SECONDS = 90.0  # agents' shells stop a command at 120
RECORDED_PATCH_BYTES = 1024 * 1024  # a larger patch is tried, and left out of the record

# Lists of ids
LIST_LINES = 2_000_000
LIST_BYTES = 128 * 1024 * 1024
TABLE_ROWS = 10_000  # the ways in which an id can stand so many times in each list

# Switching files
SWITCHED_FILE_BYTES = 32 * 1024 * 1024  # a larger file is neither copied nor switched
UNTRACKED_BYTES = 512 * 1024 * 1024  # of all the untracked files that a snapshot would copy
PATCH_BYTES = 64 * 1024 * 1024
SNAPSHOT_DAYS = 30  # a copy of the files that has gone unused this long is dropped
RESTORING_SECONDS = 600.0  # for each command that runs on restoring

# Searching
SEARCHED_COMMITS = 20_000  # or values. The memory grows with the square of this
SHRUNK_BYTES = 8 * 1024 * 1024
SHRUNK_LINES = 100_000

# Models
MODEL_BYTES = 2 * 1024 * 1024
NAME_CHARACTERS = 64
EXPRESSION_CHARACTERS = 20_000
NUMBER_DIGITS = 30

# Solving
SOLVER_SECONDS = 60.0
LARGEST_SET = 4  # of causes, unless a model's max_causes is higher
CANDIDATES = 50_000
COMPARING_SECONDS = 10.0  # comparing look-alike candidates can take far longer than finding them
PLAN_DEPTH = 8
PLAN_STEPS = 40


def is_too_deep(value: dict[str, Any], allowance: int = 0) -> bool:
    """Whether a JSON object is nested past NESTING_DEPTH, by more than the allowance."""
    level: list[Any] = [value]
    for _ in range(NESTING_DEPTH + allowance):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [one for each in inner for one in each if isinstance(one, dict | list)]):
            return False
    return True
