"""An edit of equal length, switched many times a second, must reach real toolchains."""

import os
import shutil
import subprocess
import sys
import time

import pytest

from ruleout.worktree.dates import minds_dates
from ruleout.worktree.switch import Switch
from tests.support import require

PYTHON = {"m.py": "print(VALUE)\n"}
TOOLCHAINS = {
    "python": (sys.executable, "{} -Sc 'import m'", PYTHON),
    "python, cached out of sight": (
        sys.executable,
        "{} -S -X pycache_prefix=../cache -c 'import m'",
        PYTHON,
    ),
    "make": (
        "cc",
        "make -s && ./out",
        {
            "Makefile": "out: m.c m.h\n\tcc -o out m.c\n",
            "m.c": '#include <stdio.h>\n#include "m.h"\nint main(void) { printf("%d", N); }\n',
            "m.h": "#define N VALUE\n",
        },
    ),
    "cargo": (
        "cargo",
        "{} run -q --offline --target-dir out",
        {
            "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\n',
            "src/main.rs": 'fn main() { print!("VALUE"); }\n',
        },
    ),
    "go": (
        "go",
        "{} run . 2>&1",
        {"go.mod": "module m\n", "m.go": "package main\n\nfunc main() { print(VALUE) }\n"},
    ),
}


@pytest.mark.outside
@pytest.mark.parametrize("name", TOOLCHAINS)
def test_each_switch_and_the_restoring_are_seen(project, monkeypatch, name):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    program, command, files = TOOLCHAINS[name]
    command = command.format(require(shutil.which(program), program))
    project.write({".gitignore": "out\nCargo.lock\n"})
    sides = {
        value: project.state({path: text.replace("VALUE", value) for path, text in files.items()})
        for value in "123"
    }

    def run():
        done = subprocess.run(command, shell=True, cwd=project.root, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    assert run() == "3"
    with Switch(project.tree, waits=minds_dates(project.root, command)) as switch:
        for value in "12132121" if program == sys.executable else "121":
            switch.to(sides[value])
            assert run() == value
    assert run() == "3"
    assert max(os.stat(project.root / path).st_mtime for path in files) <= time.time()


def test_a_tool_that_copies_dates_sees_each_switch(project):
    copy = '[ "$(date -r in +%s)" -le "$(date -r out +%s)" ] || cp -p in out; cat out'
    project.write({".gitignore": "out\n", "out": "", "build.sh": copy})
    os.utime(project.root / "out", (0, 0))
    sides = {value: project.state({"in": value}) for value in "12"}
    with Switch(project.tree, waits=minds_dates(project.root, "sh build.sh")) as switch:
        for value in "121":
            switch.to(sides[value])
            assert subprocess.getoutput(f"cd '{project.root}' && sh build.sh") == value
    assert subprocess.getoutput(f"cd '{project.root}' && sh build.sh") == "2"


def test_python_sees_many_versions_of_one_length(project, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    start = project.state({"m.py": "print(0)"})
    with Switch(project.tree) as switch:
        for value in range(1, 10):
            switch.to(project.tree.with_file(start, "m.py", b"print(%d)" % value))
            shown = subprocess.check_output([sys.executable, "-Sc", "import m"], cwd=project.root)
            assert int(shown) == value
