# mypy: ignore-errors
"""Reports the tests of pytest and unittest to ruleout. See `ruleout/runners/hooked.py`.

This runs in the user's Python, whatever its version, so it has no annotations and needs nothing
installed. It prints nothing, and does nothing until one of the two runners is imported.
"""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
SCRATCH = os.environ.get("RULEOUT_TEST_RESULTS")


class Report:
    """The file of one run. While it is open, neither this process nor a child starts another."""

    is_open = False

    def __init__(self, runner):
        Report.is_open = True
        self.folder = os.getcwd()
        name = "-".join([runner, str(os.getpid()), str(len(os.listdir(SCRATCH)))])
        self.file = os.open(os.path.join(SCRATCH, name), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        # Tests may replace these with mocks.
        self.write, self.dumps = os.write, __import__("json").dumps
        self.taken = {key: os.environ.get(key) for key in ("PYTHONPATH", "RULEOUT_TEST_RESULTS")}
        os.environ.pop("RULEOUT_TEST_RESULTS", None)
        own = [p for p in os.environ.pop("PYTHONPATH", HERE).split(os.pathsep) if p != HERE]
        if own:
            os.environ["PYTHONPATH"] = os.pathsep.join(own)

    def say(self, **row):
        try:  # noqa: SIM105
            self.write(self.file, (self.dumps(row) + "\n").encode())
        except OSError:
            pass  # a test closed the file, which then lacks its end and counts as unreadable

    def end(self, stopped):
        self.say(stopped=bool(stopped))
        os.environ.update({key: value for key, value in self.taken.items() if value})
        Report.is_open = False


def may_report():
    return not Report.is_open and SCRATCH and os.path.isdir(SCRATCH)


class PytestPlugin:
    """Under xdist this is in the controller alone, which hears of every test."""

    report = None

    def __init__(self, config):
        self.config = config

    def pytest_configure(self):
        if may_report():
            self.report = Report("pytest")
            self.session = None
            self.root = str(getattr(self.config, "rootpath", None) or self.config.rootdir)

    def pytest_sessionstart(self, session):
        self.session = session

    def pytest_collectreport(self, report):
        if self.report and report.failed:
            self.report.say(unbuilt=self.file_of(report.nodeid))
        elif self.report and report.skipped:
            self.pytest_runtest_logreport(report)

    def pytest_runtest_logstart(self, nodeid):
        if self.report:
            self.report.say(
                started=self.config.cwd_relative_nodeid(nodeid), file=self.file_of(nodeid)
            )

    def pytest_runtest_logreport(self, report):
        is_result = report.failed or report.skipped or (report.passed and report.when == "call")
        if not (self.report and is_result):
            return
        row = {"result": report.outcome, "file": self.file_of(report.nodeid)}
        crash = getattr(report.longrepr, "reprcrash", None)
        if report.failed and crash:
            word = (crash.message.split() or [""])[0].rstrip(":").split(".")[-1]
            row["error"] = "AssertionError" if word == "assert" else word
            row["place"] = ":".join([str(crash.path), str(crash.lineno)])
        self.report.say(name=self.config.cwd_relative_nodeid(report.nodeid), **row)

    def pytest_unconfigure(self):
        if self.report:
            session = self.session
            status = getattr(session, "exitstatus", 0)
            self.report.end(getattr(session, "shouldfail", False) or status in (2, 3))

    def file_of(self, nodeid):
        return os.path.join(self.root, nodeid.split("::")[0])


def watch_pytest(module):
    get_config = module.get_config

    def with_plugin(*args, **kwargs):
        config = get_config(*args, **kwargs)
        if may_report():
            config.pluginmanager.register(PytestPlugin(config), "ruleout-results")
        return config

    module.get_config = with_plugin


def say_unittest(report, test, result, error):
    test = getattr(test, "test_case", test)  # a subtest counts as its test
    name, module = test.id(), type(test).__module__
    if type(test).__name__ == "_FailedTest":
        report.say(unbuilt=test._testMethodName.replace(".", os.sep) + ".py")
        return
    if type(test).__name__ == "_ErrorHolder":  # such as `setUpClass (test_app.Port)`
        name = name.partition("(")[2].rstrip(")")
        module = name if name in sys.modules else name.rpartition(".")[0]
    source = None if module == "doctest" else sys.modules.get(module)
    row = {"file": getattr(source, "__file__", None) or ""}
    if result == "started":
        report.say(started=name, **row)
        return
    if error:
        row["error"], trace = error[0].__name__, error[2]
        while hasattr(trace, "tb_frame"):
            file = trace.tb_frame.f_code.co_filename
            if file.startswith(report.folder) and "site-packages" not in file:
                row["place"] = ":".join([file, str(trace.tb_lineno)])
            trace = trace.tb_next
    report.say(name=name, result=result, **row)


def watch_result(report, result):
    def watch(method, outcome):
        original = getattr(result, method)

        def told(test, *rest):
            error = rest[-1] if rest and outcome == "failed" else None
            if error or method != "addSubTest":
                say_unittest(report, test, outcome, error)
            return original(test, *rest)

        setattr(result, method, told)

    watch("startTest", "started")
    watch("addSuccess", "passed")
    for method in ("addSkip", "addExpectedFailure"):
        watch(method, "skipped")
    for method in ("addError", "addFailure", "addSubTest", "addUnexpectedSuccess"):
        watch(method, "failed")
    return result


def watch_unittest(module):
    run = module.TextTestRunner.run

    def reporting(self, *args, **kwargs):
        if not may_report():
            return run(self, *args, **kwargs)
        report, make = Report("unittest"), self._makeResult
        self._makeResult = lambda: watch_result(report, make())
        try:
            result = run(self, *args, **kwargs)
        finally:
            del self._makeResult
        report.end(result.shouldStop)
        return result

    module.TextTestRunner.run = reporting


class Finder:
    """Lets the usual finders import a runner, and then watches it."""

    def __init__(self):
        self.waiting = {"_pytest.config": watch_pytest, "unittest.runner": watch_unittest}

    def find_spec(self, name, path=None, target=None):
        watch = self.waiting.pop(name, None)
        if watch is None:
            return None
        from importlib.util import find_spec

        spec = find_spec(name)
        if hasattr(getattr(spec, "loader", None), "path"):  # the loader is this file's alone
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (execute(module), watch(module))
        return spec


def stand_aside():
    """Run the `sitecustomize` that this one hides, if there is one."""
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != HERE]
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        pass
    finally:
        sys.modules.setdefault("sitecustomize", ours)


if __name__ == "sitecustomize":
    if SCRATCH and sys.version_info[0] > 2:
        sys.meta_path.insert(0, Finder())
    stand_aside()
