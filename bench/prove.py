"""`prove` beside the plain way: four runs of the suite, with old and new tests on either source.

The suites sleep, so that a busy machine changes little. Name rows to run only those.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider"
UNITTEST = f"{sys.executable} -m unittest"
HEAD = "import time, unittest\nimport shop\n\n\nclass T(unittest.TestCase):\n"
NEW = "    def test_new(self):\n        assert shop.total() == 2\n"
LOUD = "yes 'a line of the log' | head -c {}; grep -q 2 shop.py"


def tests(count, body):
    return HEAD + "".join(f"    def test_{n}(self):\n        {body}\n" for n in range(count))


def timed(folder, command):
    """Its output, its seconds, and the megabytes of its largest process."""
    began = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=-1, stderr=subprocess.DEVNULL) as running:
        output = running.stdout.read()
        usage = os.wait4(running.pid, 0)[2]
    return output, time.perf_counter() - began, usage.ru_maxrss / 1024


def measure(command, files, more_changes=0, plain=True):
    with tempfile.TemporaryDirectory() as folder:
        others = [f"part_{n}.py" for n in range(more_changes)]
        old = {"shop.py": "def total():\n    return 1\n", **dict.fromkeys(others, "n = 1\n")}
        for name, text in (old | files).items():
            Path(folder, name).write_text(text)
        who = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
        for step in ("init", "add .", "commit -m Start"):
            subprocess.run(
                ["git", *who, *step.split()], cwd=folder, capture_output=True, check=True
            )
        for name, text in old.items():
            Path(folder, name).write_text(text.replace("1", "2"))
        for name, text in list(files.items())[:1]:
            Path(folder, name).write_text(text + NEW)
        words = [sys.executable, "-m", "ruleout", "prove", "--json", "--budget=900", "--", command]
        output, seconds, memory = timed(folder, words)
        assert json.loads(output)["result"] == "proved", output
        said = f"{seconds:.0f} s, {memory:.0f} MB"
        if plain:
            four = 4 * timed(folder, ["sh", "-c", command])[1]
            said += f"; {seconds / four:.2f} times four runs ({four:.0f} s)"
        return said


def suite(files, count, body):
    return {f"test_{n}.py": tests(count, body) for n in range(files)}


ROWS = {
    "30 s in 10 files": lambda: measure(PYTEST, suite(10, 3, "time.sleep(1)")),
    "30 s in one file": lambda: measure(PYTEST, suite(1, 30, "time.sleep(1)")),
    "20,000 tests": lambda: measure(UNITTEST, suite(100, 200, "pass"), plain=False),
    "500 changed files": lambda: measure(UNITTEST, suite(2, 3, "pass"), 498, plain=False),
    "1 MB of output": lambda: measure(LOUD.format(10**6), {}, plain=False),
    "100 MB of output": lambda: measure(LOUD.format(10**8), {}, plain=False),
}

if __name__ == "__main__":
    for name, row in ROWS.items():
        if not sys.argv[1:] or any(part in name for part in sys.argv[1:]):
            print(f"{name}: {row()}", flush=True)
