"""The quick lane, `pytest --quick`: the tests that call ruleout in their own process.

Nobody keeps a list of slow tests. A test leaves the lane by what it does: it is property-based,
it asks `require` for another program, or it starts the real command, as every server test does.
One that is slow for another reason says so with `@pytest.mark.slow`.
"""

import sys
import threading

import pytest
from hypothesis import is_hypothesis_test

from tests import support


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the slow tests")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out by --quick")
    if config.getoption("quick"):
        support.quick = True
        sys.addaudithook(_skip_at_a_real_command)


def _skip_at_a_real_command(event, arguments):
    # Only the main thread can skip a test.
    started = event == "subprocess.Popen" and arguments[0] == support.RULEOUT
    if started and threading.current_thread() is threading.main_thread():
        pytest.skip("not in the quick lane")


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=list(filter(_is_slow, items)))
        items[:] = [item for item in items if not _is_slow(item)]


def _is_slow(item):
    return item.get_closest_marker("slow") or is_hypothesis_test(getattr(item, "obj", None))
