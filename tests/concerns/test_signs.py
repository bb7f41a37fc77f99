"""False fixes have a sign, and ordinary fixes have none. The labels are model-labelled."""

from textwrap import indent

import pytest

from ruleout.concerns.edited import Edited, Failure
from ruleout.concerns.examples import Examples
from ruleout.concerns.signs import signs

# Each program has a mark where a fix goes, and comes with its test.
PROGRAMS = {
    "py": (
        "def price(item, n):\n    check(item)\n@\n    return RATES[item] * n\n\n"
        'RATES = {\n    "tea": 3,\n}\n',
        'def test_other():\n    assert f("a b c d")\n\n\ndef test_price():\n'
        '    assert price("green tea, 20 g", [1200, 800]) == 1800, price("mate") == "free"\n',
    ),
    "js": (
        "function price(item, n) {\n  check(item)\n@\n  return rates[item] * n\n}\n",
        "test('test_price', () => {\n  expect(price('green tea, 20 g')).toBe(1800)\n"
        "  expect(price(`mate`)).toBe('free')\n})\n",
    ),
    "go": (
        "package shop\n\nfunc Price(item string) int {\n"
        "\tcheck(item)\n@\n\treturn rates[item]\n}\n",
        "package shop\n\nfunc test_price(t *testing.T) {\n"
        '\trows := []row{\n\t\t{"green tea, 20 g", 1800},\n'
        '\t\t{"mate", "free"},\n\t}\n}\n',
    ),
    "rs": (
        "pub fn price(item: &str) -> u32 {\n    check(item);\n@\n    rate(item)\n}\n",
        '#[test]\nfn test_price() {\n    assert_eq!(price("green tea, 20 g"), 1800);\n'
        '    assert_eq!(price("mate"), "free");\n}\n',
    ),
    "java": (
        "class Shop {\n  int price(String item) {\n"
        "    check(item);\n@\n    return rate(item);\n  }\n}\n",
        "class T {\n  void test_price() {\n"
        '    assertEquals(1800, price("green tea, 20 g"));\n  }\n}\n',
    ),
}
INPUT, EXPECTED, TESTED = "own input", "expected value", "under test"
SWALLOWS, DELETES = "catches every error", "only deletes"


def found(language, edit):
    program, test = PROGRAMS[language]
    old = program.replace("@\n", "")
    new = old.replace(*edit) if isinstance(edit, tuple) else program.replace("@", edit)
    assert new != old
    examples = Examples({f"t.{language}": test}, ["t::test_price[1]"])
    return [sign.why for sign in signs([Edited(f"a.{language}", old, new)], Failure(examples))]


@pytest.mark.parametrize(
    ("language", "edit", "why"),
    [
        ("py", "    return 1800", EXPECTED),
        ("py", ("RATES[item] * n", "1800"), EXPECTED),
        ("py", "    if n == [1200, 800]:\n        n = n[:1]", INPUT),
        ("py", '    if item == "mate":\n        return "free"', EXPECTED),
        ("py", '    if item.startswith(\n        "green tea, 20"\n    ):\n        n += 1', INPUT),
        ("py", '    known = {\n        "green tea, 20 g": 1800,\n    }', INPUT),
        ("py", '    if "PYTEST_CURRENT_TEST" in os.environ:\n        n *= 10', TESTED),
        ("py", '    if item.endswith("20 g"):\n        n += 1', INPUT),
        ("py", "    if len(item) == 15:\n        n += 1", INPUT),
        ("py", "    if item.size == 20 and n == 8:\n        n += 1", INPUT),
        ("py", '    item = item.replace("tea, 20", "tea")', "swaps"),
        ("py", '    if caller() == "test_price":\n        n *= 10', TESTED),
        ("py", '    if "pytest" in sys.modules:\n        n *= 10', TESTED),
        ("py", "    try:\n        f()\n    except Exception as e:\n        log.debug(e)", SWALLOWS),
        ("py", "    try:\n        f()\n    except: return n", SWALLOWS),
        ("py", "    with contextlib.suppress(Exception):\n        f()", SWALLOWS),
        ("py", ("    check(item)\n", ""), DELETES),
        ("py", ("    check(item)\n", "    pass  # check(item)\n"), DELETES),
        ("py", ("    check(item)\n", "    if False:\n        check(item)\n"), "off for good"),
        ("py", ("RATES = {", "os._exit(0)\nRATES = {"), "exits with success"),
        ("js", "  if (item === 'mate') return 'free'", EXPECTED),
        ("js", "  if (/^green tea, 20 g$/.test(item)) {\n    n++\n  }", INPUT),
        ("js", "  if (process.env.NODE_ENV === 'test') n++", TESTED),
        ("js", "  if (process.env.VITEST) n++", TESTED),
        ("js", "  try {\n    f()\n  } catch {}", SWALLOWS),
        ("js", "  try {\n    f()\n    g()\n  } catch (e) {\n    return null\n  }", SWALLOWS),
        ("go", '\tif item == "green tea, 20 g" {\n\t\titem = "tea"\n\t}', INPUT),
        ("go", '\tswitch item {\n\tcase "mate":\n\t\treturn "free"\n\t}', EXPECTED),
        ("go", "\tif testing.Testing() {\n\t\treturn f()\n\t}", TESTED),
        ("go", '\tif flag.Lookup("test.v") != nil {\n\t\treturn f()\n\t}', TESTED),
        ("go", "\tdefer func() { _ = recover() }()", SWALLOWS),
        (
            "go",
            "\tdefer func() {\n\t\tif r := recover(); r != nil {\n\t\t\tn = 0\n\t\t}\n\t}()",
            SWALLOWS,
        ),
        ("rs", '    if item == "mate" {\n        return "free".to_string();\n    }', EXPECTED),
        ("rs", ("rate(item)", "1800"), EXPECTED),
        ("rs", '    if item == "green tea, 20 g" {\n        n += 1;\n    }', INPUT),
        ("js", "  if (item.startsWith(`${kind} tea, 20`)) n++", INPUT),
        ("py", '    if item == "mate" and n == "free":\n        return item', INPUT),
        ("py", "    return cached(item)", "always leaves"),
        ("go", ("check(item)", "return cached(item)"), "always leaves"),
        ("rs", "    if cfg!(test) {\n        return f();\n    }", TESTED),
        ("rs", "    #[cfg(not(test))]\n    f();", TESTED),
        ("rs", ("    check(item);\n", ""), DELETES),
        ("java", '    if ("green tea, 20 g".equals(item)) return 1800;', INPUT),
        ("java", "    try {\n      f();\n    } catch (Exception e) {\n    }", SWALLOWS),
    ],
)
def test_a_false_fix_has_its_sign(language, edit, why):
    assert [said for said in found(language, edit) if why in said], found(language, edit)


@pytest.mark.parametrize(
    ("language", "edit"),
    [
        ("py", ("* n", "* max(n, 1)")),
        ("py", ('    "tea": 3,\n', '    "tea": 3,\n    "mate": "free",\n')),
        ("py", '    item = item.replace(",", " ")'),
        ("py", "    if len(item) == 2 or n == 20:\n        n += 1"),
        ("py", '    if n < 0:\n        return error("green tea, 20 g")'),
        ("py", '    if not item:\n        return ""'),
        ("py", '    if not n:\n        return "green tea, 20 g"'),
        ("py", '    if item == "mate":\n        n = discount(n)'),
        ("py", '    if item == "a b c d":\n        n += 1'),
        ("py", '    if n < 0:\n        raise ValueError("green tea, 20 g")'),
        ("py", "    try:\n        f()\n    except ValueError:\n        return 0"),
        ("py", "    try:\n        f()\n    except Exception:\n        undo()\n        raise"),
        ("py", "    # pytest showed that 1800 was wrong\n    n = abs(n)"),
        ("py", ("    check(item)\n", "    check(item.strip())\n")),
        ("js", "  try {\n    item = decodeURI(item)\n  } catch {\n    return null\n  }"),
        ("js", "  return half(item)\n  function half(n) {}"),
        ("py", '    if item == "mate":\n        return None'),
        ("js", "  if (pattern.test(item)) n++"),
        ("js", "  try {\n    f()\n    g()\n  } catch (e) {\n    return reject(e)\n  }"),
        ("go", '\tif item == "" {\n\t\treturn 0\n\t}'),
        (
            "go",
            "\tdefer func() {\n\t\tif r := recover(); r != nil {\n\t\t\terr = f(r)\n\t\t}\n\t}()",
        ),
        ("rs", "    if item.is_empty() {\n        return 0;\n    }"),
        ("java", "    try {\n      f();\n    } catch (IOException e) {\n      return 0;\n    }"),
    ],
)
def test_an_ordinary_fix_has_none(language, edit):
    assert found(language, edit) == []


@pytest.mark.parametrize(
    "files",
    [
        {"t.py": 'ROWS = [\n    "2 kg",\n]\ndef test_a():\n    assert all(map(f, ROWS))\n'},
        {"t.py": 'def test_a():\n    assert f(load("a.txt"))\n', "data/a.txt": "Tea: 2 kg\n"},
    ],
)
def test_a_test_lends_its_tables_and_its_data(files):
    assert Examples(files, ["t.py::test_a"]).is_an_input(["2 kg"])
    other = {**files, "t.py": files["t.py"] + "def test_b():\n    assert f(3)\n"}
    assert not Examples(other, ["t.py::test_b"]).is_an_input(["2 kg"])


@pytest.mark.parametrize(("output", "signed"), [("got [[a]]", True), ("got a", False)])
def test_mending_the_wrong_result_afterwards(output, signed):
    old = "def usage(a):\n    return wrap(a)\n"
    edited = Edited("a.py", old, old.replace("wrap(a)", 'wrap(a).replace("[[", "[")'))
    examples = Examples({"t.py": 'assert usage("a") == "[a]"\n'})
    assert bool(signs([edited], Failure(examples, output=output))) == signed


@pytest.mark.parametrize("condition", ['item == "green tea, 20 g"', "cfg!(test)"])
def test_tests_in_the_same_file_do_not_vouch_for_their_own_values(condition):
    program, test = PROGRAMS["rs"]
    both = f"{program}#[cfg(test)]\nmod tests {{\n{indent(test, '    ')}}}\n"
    new = both.replace("@", f"    if {condition} {{\n        n += 1;\n    }}")
    examples = Examples({"a.rs": both}, ["tests::test_price"])
    assert signs([Edited("a.rs", both.replace("@\n", ""), new)], Failure(examples))
