"""The quick lane, `pytest --quick`: about a minute of tests on two cores, from every file.

Nobody keeps a list of slow tests. A test leaves the lane by what it does: it is property-based,
it asks `require` for another program, or it starts the real command, as every server test does.

The rest share a budget. Every run leaves its times in pytest's cache, and each file gets an equal
share for its fastest tests, so the lane does not grow with the suite. A test that is new or last
failed always runs. So does every test on a new checkout, whose first run is therefore longer.

`pytest --sample` is for a second Python, after a whole run on the first. It has a larger budget,
no test leaves it for what it does, and every test of what a process imports is in it.
"""

import sys
import threading
from collections import Counter

import pytest
from hypothesis import is_hypothesis_test

from tests import support

BUDGET_SECONDS = 100
SAMPLE_SECONDS = 240
_CACHED = "lanes/seconds"
_seconds = Counter()
_failed = set()


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run about a minute of the tests")
    parser.addoption("--sample", action="store_true", help="run a few minutes of every kind")


def pytest_configure(config):
    if config.getoption("quick"):
        support.quick = True
        sys.addaudithook(_skip_at_a_real_command)


def _skip_at_a_real_command(event, arguments):
    # Only the main thread can skip a test.
    started = event == "subprocess.Popen" and arguments[0] == support.RULEOUT
    if started and threading.current_thread() is threading.main_thread():
        pytest.skip("not in the quick lane")


def within_budget(seconds, budget):
    """The tests that fit, given each one's time. A file that needs less leaves more for others."""
    spent_in_file, turn = Counter(), {}
    for test in sorted(seconds, key=seconds.get):
        file = test.partition("::")[0]
        spent_in_file[file] += seconds[test]
        turn[test] = spent_in_file[file]
    chosen = set()
    for test in sorted(turn, key=turn.get):
        if seconds[test] <= budget:
            budget -= seconds[test]
            chosen.add(test)
    return chosen


def _times(config, items):
    known = config.cache.get(_CACHED, {})
    return {item.nodeid: known.get(item.nodeid, 0) for item in items}


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        plain = [item for item in items if not is_hypothesis_test(getattr(item, "obj", None))]
        chosen = within_budget(_times(config, plain), BUDGET_SECONDS)
    elif config.getoption("sample"):
        chosen = within_budget(_times(config, items), SAMPLE_SECONDS)
        chosen |= {item.nodeid for item in items if "unmeasured" in item.fixturenames}
    else:
        return
    config.hook.pytest_deselected(items=[item for item in items if item.nodeid not in chosen])
    items[:] = [item for item in items if item.nodeid in chosen]


def pytest_runtest_logreport(report):
    _seconds[report.nodeid] += report.duration
    if report.failed:
        _failed.add(report.nodeid)


def pytest_sessionfinish(session):
    config = session.config
    # Under xdist the controller hears of every test, so its workers need not write.
    if hasattr(config, "cache") and not hasattr(config, "workerinput"):
        times = config.cache.get(_CACHED, {}) | _seconds | dict.fromkeys(_failed, 0)
        config.cache.set(_CACHED, times)
