"""Which changed lines are the question, and which the answer."""

import pytest

from ruleout.concerns.roles import Roles
from ruleout.concerns.sorting import sort

FILES = {
    "shop.py": 'open("spec/openapi.yaml"); open("rates.json")',
    "tests/test_shop.py": 'open("snaps/receipt.txt"); open("rates.json"); glob("cases/*.out")',
    "django/__init__.py": "",
    "django/test/client.py": "",
    "pkg/__init__.py": "",
    "pkg/tests/helpers.py": "",
    "pkg/tests/test_a.py": "",
    "ci.sh": "sh scripts/unit.sh",
    "scripts/unit.sh": "python -m pytest",
    "app.sh": ". ./settings",
    **dict.fromkeys(("spec/openapi.yaml", "rates.json", "snaps/receipt.txt", "cases/1.out"), ""),
    **dict.fromkeys(
        ("types.test-d.ts", "e2e/login.ts", "receipt.txt", "settings", "pytest.ini"), ""
    ),
}


def roles(command, files=FILES):
    return Roles(command, "", files, lambda path: files.get(path, ""))


@pytest.mark.parametrize(
    ("command", "path", "role"),
    [
        ("pytest", "shop.py", "source"),
        ("pytest --doctest-modules shop.py", "shop.py", "source"),
        ("pytest", "spec/openapi.yaml", "source"),
        ("pytest", "rates.json", "source"),
        ("pytest", "django/test/client.py", "source"),
        ("pytest", "pkg/tests/helpers.py", "test"),
        ("pytest", "snaps/receipt.txt", "expected"),
        ("pytest", "cases/1.out", "expected"),
        ("pytest", "pytest.ini", "settings"),
        ("tsd", "types.test-d.ts", "test"),
        ("cypress run --spec e2e/login.ts", "e2e/login.ts", "test"),
        ("python shop.py | diff receipt.txt -", "receipt.txt", "expected"),
        ("python shop.py", "receipt.txt", "source"),
        ("sh ci.sh", "ci.sh", "script"),
        ("sh ci.sh", "scripts/unit.sh", "script"),
        ("sh app.sh", "app.sh", "source"),
        ("grep -q x settings", "settings", "source"),
    ],
)
def test_who_reads_a_file_says_what_it_is(command, path, role):
    assert roles(command).of(path) == role


RUST = """/// ```
/// assert_eq!(half(2), {});
/// ```
fn half(n: u32) -> u32 {{
    n / {}
}}

#[cfg(test)]
mod tests {{
    #[test]
    fn halves() {{
        assert_eq!(half(12), {});
    }}
}}
"""
MIXED = {
    "src/lib.rs": lambda test, fix: RUST.format(test, fix, test),
    "half.py": 'def f(n):\n    """\n    >>> f(2)\n    {}\n    """\n    return n / {}\n'.format,
    "pyproject.toml": "[tool.pytest.ini_options]\naddopts = '{}'\n\n[project]\nx = {}\n".format,
    "package.json": '{{\n  "scripts": {{\n    "test": "{}",\n    "build": "{}"\n  }}\n}}\n'.format,
    "Makefile": "test: app\n\t./app {}\n\napp:\n\tcc -O{} app.c\n".format,
    "a.ts": "if (import.meta.vitest) {{\n  it({})\n}}\nexport const n = {}\n".format,
}


@pytest.mark.parametrize("ends", ["\n", "\r\n"])
@pytest.mark.parametrize("path", MIXED)
def test_a_file_with_both_is_parted_by_line(path, ends):
    def text(test, fix):
        return MIXED[path](test, fix).replace("\n", ends).encode()

    (one,) = sort(roles("make test"), {path: (text(1, 3), text(7, 2))})
    assert (one.held, one.fixed) == (text(7, 3), text(1, 2))


def test_a_new_test_module_goes_whole_with_the_question():
    old = b"fn a() {\n    1\n}\n"
    fixed = b"fn a() {\n    b()\n}\n\nfn b() {\n    2\n}\n"
    tests = b"\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() {\n    }\n}\n"
    (one,) = sort(roles("cargo test"), {"src/lib.rs": (old, fixed + tests)})
    assert (one.held, one.fixed) == (old + tests, fixed)


def switched(paths, **globs):
    changes = dict.fromkeys(paths, (b"1\n", b"2\n"))
    return [one.path for one in sort(roles("pytest"), changes, **globs) if one.has_answer]


def test_a_manifest_is_switched_only_where_no_source_changed():
    assert switched(["uv.lock", "shop.py"]) == ["shop.py"]
    assert switched(["uv.lock", "NEWS.md", "tests/test_shop.py"]) == ["NEWS.md", "uv.lock"]


def test_the_user_corrects_a_guess_and_lifts_no_concern():
    paths = ["shop.py", "tests/test_shop.py"]
    assert switched(paths, tests=["sh*.py"], fix=["tests"]) == ["tests/test_shop.py"]
    (one,) = sort(roles("pytest"), {paths[1]: (b"1", b"2")}, fix=["*.py"])
    assert one.role.is_question
