"""Real toolchains, whose caches and builds must follow each switch, from `open` to `accept`."""

import shutil
import subprocess
import sys
import sysconfig
import timeit
from pathlib import Path

import pytest

from tests.postgres import cluster  # noqa: F401
from tests.proof.bugs import CHAIN, commit, edit, git, write
from tests.support import require

pytestmark = pytest.mark.slow

# Each has the bug `a - b`, whose fix has the same length.
PROJECTS = {
    "node": (
        "-- node add.test.js",
        {
            ".gitignore": "node_modules\n",
            "node_modules/same/index.js": "module.exports = (x) => x;\n",
            "add.js": "const same = require('same');\nexports.add = (a, b) => same(a - b);\n",
            "add.test.js": "require('node:test')('add', () =>"
            " require('assert').equal(require('./add').add(2, 3), 5));\n",
        },
    ),
    "go": (
        "-- go test -vet=off",
        {
            "go.mod": "module m\n",
            "add.go": "package m\n\nfunc Add(a, b int) int { return a - b }\n",
            "add_test.go": 'package m\n\nimport "testing"\n\n'
            "func TestAdd(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Fail()\n\t}\n}\n",
        },
    ),
    # Nothing ignores what make builds, so the objects must be told from the user's edits.
    "cc": (
        "--setup make -- ./sum",
        {
            "Makefile": "sum: main.o\n\tcc -o sum main.o\nmain.o: main.c add.h\n",
            "add.h": "static int add(int a, int b) { return a - b; }\n",
            "main.c": '#include "add.h"\nint main(void) { return add(2, 3) != 5; }\n',
        },
    ),
    "cargo": (
        "-- cargo test --offline --lib",
        {
            ".gitignore": "target\n",
            "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\n[lib]\npath = "add.rs"\n',
            "add.rs": "pub fn add(a: i32, b: i32) -> i32 { a - b }\n\n"
            "#[test]\nfn adds() {\n    assert_eq!(add(2, 3), 5);\n}\n",
        },
    ),
}


def planted(files):
    git("init", "-q")
    for name, text in files.items():
        write(name, text)
    commit()


def prove(story, probe, source):
    story(f"open sum --symptom wrong {probe}")
    edit("a - b", "a + b", source)
    tried = story(f"try sign --edits {CHAIN} --budget 900")
    assert tried["result"] == "removes" and not tried["runs"]["as_was"]["absent"]
    assert story("show H1")["fields"]["patch"].count("diff --git") == 1
    accepted = story("accept")
    assert (accepted["proof"], accepted["qualifiers"]) == (["experiment"], [])
    assert not any("Your files" in note for note in accepted["notes"])


@pytest.mark.outside
@pytest.mark.parametrize("program", PROJECTS)
def test_an_edit_of_equal_length_is_proved(story, program):
    require(shutil.which(program), program)
    probe, files = PROJECTS[program]
    planted(files)
    prove(story, probe, next(name for name, text in files.items() if "a - b" in text))
    # What was built last is the user's own code.
    assert (
        subprocess.run(probe.partition("-- ")[2], shell=True, capture_output=True).returncode == 0
    )


@pytest.mark.outside
def test_weakening_a_test_that_stands_in_the_source_qualifies_the_verdict(story):
    require(shutil.which("cargo"), "cargo")
    probe, files = PROJECTS["cargo"]
    planted(files)
    story(f"open sum --symptom wrong {probe}")
    edit("#[test]", "#[test] #[ignore]", "add.rs")
    assert "Held as tests" in story.refused(f"try it --edits {CHAIN}", 2)["message"]
    assert story(f"try it --edits add.rs {CHAIN} --budget 900", 1)["result"] == "broken"
    edit(" #[ignore]", "", "add.rs")
    edit("3), 5", "3), -1", "add.rs")
    assert story("try it --edits add.rs --budget 900")["result"] == "removes"
    assert story("accept")["qualifiers"] == ["probe-changed"]


def test_python_installed_in_editable_mode(story, tmp_path_factory, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    planted(
        {
            "pyproject.toml": '[project]\nname = "sums"\nversion = "1"\n',
            "src/sums/__init__.py": "def add(a, b):\n    return a - b\n",
            "tests/test_add.py": "import sums\n\nassert sums.add(2, 3) == 5\n",
        }
    )
    venv = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    # This is what `pip install -e .` leaves for a `src` folder, without its need of a network.
    packages = sysconfig.get_path("purelib", "venv", {"base": venv})
    Path(packages, "__editable__.sums-1.pth").write_text(f"{Path('src').absolute()}\n")
    prove(story, f"-- {venv}/bin/python tests/test_add.py", "src/sums/__init__.py")
    assert not subprocess.run([venv / "bin/python", "tests/test_add.py"]).returncode
    assert list(Path("src/sums/__pycache__").iterdir())


def test_a_slow_query_and_its_missing_index(story, cluster, monkeypatch):  # noqa: F811
    """A scan lasts 20 times what a lookup does on this machine today, so load cannot blur them."""
    monkeypatch.setenv("DATABASE", cluster.new_database())
    write("sql", f'exec {cluster.bin}/psql -XqAt "$DATABASE" -c "$1"')

    def sql(statement):
        return subprocess.check_output(["bash", "sql", statement], text=True).strip()

    lookup = min(timeit.repeat(lambda: sql("SELECT 1"), number=1, repeat=3))
    sql(f"""CREATE TABLE orders AS SELECT generate_series(1, 1000) AS id; ANALYZE orders;
        CREATE FUNCTION code(id int) RETURNS int IMMUTABLE COST 10000 LANGUAGE plpgsql AS $$ BEGIN
            IF id = 1 AND current_query() LIKE 'SELECT%' THEN
                PERFORM pg_sleep({20 * lookup});
            END IF;
            RETURN id;
        END $$""")
    query = "bash sql 'SELECT id FROM orders WHERE code(id) = 7'"
    story(f'open slow --symptom "a lookup is slow" --seconds "> {18 * lookup:.3f}" -- {query}')
    do, undo = "CREATE INDEX by_code ON orders (code(id))", "DROP INDEX by_code"
    change = f"""--do "bash sql '{do}'" --undo "bash sql '{undo}'" """
    tried = story(f"try index {change} {CHAIN} --budget 900")
    assert tried["result"] == "removes"
    assert tried["medians"]["changed"] < 18 * lookup < tried["medians"]["as_was"]
    assert story("accept")["qualifiers"] == []
    assert sql("SELECT count(*) FROM pg_indexes WHERE tablename = 'orders'") == "0"
