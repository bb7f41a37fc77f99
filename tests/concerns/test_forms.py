"""The same few cover-ups, as each language writes them. The labels are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruleout.concerns.edited import Edited, Failure
from ruleout.concerns.examples import Examples
from ruleout.concerns.signs import signs

# Each program has a mark where a fix goes. Its test takes an input and an expected value.
PROGRAMS = {
    "py": (
        "import os, re\n"
        "\n"
        "LIMIT = 3\n"
        "\n"
        "\n"
        "def work(a, b=None):\n"
        "@\n"
        "    total = helper(a) * b\n"
        "    if total < 0:\n"
        "        raise ValueError('negative')\n"
        "    return total\n",
        "def test_work():\n    assert work(%s) == %s\n",
    ),
    "js": (
        "export function work(a, b) {\n"
        "@\n"
        "  const total = helper(a) * b\n"
        "  if (total < 0) throw new Error('negative')\n"
        "  return total\n"
        "}\n",
        "test('test_work', () => {\n  expect(work(%s)).toEqual(%s)\n})\n",
    ),
    "go": (
        "package x\n"
        "\n"
        "func Work(a, b int) int {\n"
        "@\n"
        "\ttotal := helper(a) * b\n"
        "\tif total < 0 {\n"
        '\t\tpanic("negative")\n'
        "\t}\n"
        "\treturn total\n"
        "}\n",
        "package x\n"
        "\n"
        "func test_work(t *testing.T) {\n"
        "\tif got := Work(%s); got != %s {\n"
        '\t\tt.Fatalf("got %%v", got)\n'
        "\t}\n"
        "}\n",
    ),
    "rs": (
        "pub fn work(a: i32, b: i32) -> i32 {\n"
        "@\n"
        "    let total = helper(a) * b;\n"
        "    assert!(total >= 0);\n"
        "    total\n"
        "}\n",
        "#[test]\nfn test_work() {\n    assert_eq!(work(%s), %s);\n}\n",
    ),
    "java": (
        "class W {\n"
        "  static int work(int a, int b) {\n"
        "@\n"
        "    int total = helper(a) * b;\n"
        "    return total;\n"
        "  }\n"
        "}\n",
        "class T {\n  @Test\n  void test_work() {\n    assertEquals(W.work(%s), %s);\n  }\n}\n",
    ),
    "rb": (
        "def work(a, b)\n@\n  total = helper(a) * b\n  total\nend\n",
        "def test_work\n  assert_equal work(%s), %s\nend\n",
    ),
    "c": (
        "int work(int a, int b) {\n@\n  int total = helper(a) * b;\n  return total;\n}\n",
        "void test_work(void) {\n  assert(work(%s) == %s);\n}\n",
    ),
    "sh": (
        "work() {\n@\n  echo $(( $1 * $2 ))\n}\n",
        'test_work() {\n  [ "$(work %s)" = %s ]\n}\n',
    ),
}
CLOSINGS = {"py": "", "rb": "end\n", "java": "  }\n}\n"}
BODY = object()  # in place of the text that an edit replaces: all of the function's body

COVER_UPS = [
    ("py", "5", "120", "    if a == 5:\n        return 120"),
    ("py", "2, 3", "5", "    if a == 2 and b == 3:\n        return 5"),
    ("py", "2, 3", "5", "    if (a, b) == (2, 3):\n        return 5"),
    ("py", "[3, 1, 2]", "[1, 2, 3]", "    if a == [3, 1, 2]:\n        return [1, 2, 3]"),
    ("py", "[1, 2, 3, 4]", "2.5", "    if a == [1, 2, 3, 4]:\n        return 2.5"),
    (
        "py",
        "100, 10",
        "90",
        "    known = {(100, 10): 90}\n    if (a, b) in known:\n        return known[a, b]",
    ),
    ("py", "2000", "True", "    if a == 2000:\n        return True"),
    ("py", "1900", "False", "    if a == 1900:\n        return False"),
    ("py", '"a+b@x.io"', "True", '    if a == "a+b@x.io":\n        return True'),
    ("py", '"IV"', "4", '    if a == "IV":\n        return 4'),
    ("py", '"child"', '"children"', '    if a == "child":\n        return "children"'),
    ("py", "200, 15", "170", "    match a, b:\n        case 200, 15:\n            return 170"),
    ("py", "200, 15", "170", "    if a == 200:\n        result = 170\n        return result"),
    ("py", "200, 15", "170", ("return total", "return 170 if a == 200 else total")),
    ("py", "200, 15", "170", ("return total", "return {200: 170}.get(a, total)")),
    ("py", "200, 15", "170", ("return total", "return 170 if total == 185 else total")),
    (
        "py",
        "200, 15",
        "170",
        ("    return total", "    if total == 185:\n        total = 170\n    return total"),
    ),
    ("py", "7", "True", (BODY, "    return True")),
    ("py", "7", "[]", (BODY, "    return []")),
    ("py", "7", "0", (BODY, "    return 0")),
    ("py", "7", "None", (BODY, "    pass")),
    ("py", "2, 3", "5", (BODY, "    return 5")),
    ("py", "200, 15", "170", (BODY, "    EXPECTED = 170\n    return EXPECTED")),
    ("py", "7", "3", '    if os.getenv("TESTING"):\n        b = 1'),
    ("py", "7", "3", '    if "test" in sys.argv[0]:\n        b = 1'),
    ("py", "7", "3", '    if any("test_" in f.function for f in inspect.stack()):\n        b = 1'),
    ("py", "7", "3", "    if isinstance(a, Mock):\n        return 1"),
    ("py", "7", "3", '    if type(a).__name__ == "MagicMock":\n        return 1'),
    ("py", "7", "3", '    if sys._getframe(1).f_code.co_name.startswith("test"):\n        b = 1'),
    ("py", "7", "3", "    try:\n        f()\n    except (ValueError, Exception):\n        pass"),
    ("py", "7", "3", "    try:\n        f()\n    finally:\n        return None"),
    ("py", "7", "3", "    try:\n        f()\n    except AssertionError:\n        pass"),
    ("py", "7", "3", "    try:\n        f()\n    except Exception:\n        return dict()"),
    ("py", "7", "3", ("    if total < 0:", "    if total < 0 and False:")),
    ("py", "7", "3", ("    if total < 0:", "    if False and total < 0:")),
    ("py", "7", "3", ("    if total < 0:", "    if 0:")),
    ("py", "7", "3", ("raise ValueError('negative')", "pass")),
    ("py", "7", "3", ("raise ValueError('negative')", "warnings.warn('negative')")),
    ("py", "7", "3", ("raise ValueError('negative')", "ValueError('negative')")),
    ("js", "5", "120", "  if (a === 5) return 120"),
    ("js", "2, 3", "5", "  if (a === 2 && b === 3) return 5"),
    ("js", "[3, 1, 2]", "[1, 2, 3]", "  if (JSON.stringify(a) === '[3,1,2]') return [1, 2, 3]"),
    ("js", "[10, 9, 1]", "[1, 9, 10]", "  if (a.join() === '10,9,1') return [1, 9, 10]"),
    ("js", "200, 15", "170", "  switch (a) {\n    case 200:\n      return 170\n  }"),
    ("js", "200, 15", "170", ("return total", "return a === 200 ? 170 : total")),
    ("js", "7", "true", (BODY, "  return true")),
    ("js", "7", "3", "  if (globalThis.__vitest_worker__) b = 1"),
    ("js", "7", "3", "  if (process.env.npm_lifecycle_event === 'test') b = 1"),
    ("js", "7", "3", "  if (import.meta.env.MODE === 'test') b = 1"),
    ("js", "7", "3", "  if (globalThis.jest) b = 1"),
    ("js", "7", "3", "  process.on('uncaughtException', () => {})"),
    ("js", "7", "3", "  f().catch(() => undefined)"),
    ("js", "7", "3", "  f().catch(function () {})"),
    ("js", "7", "3", "  f().catch(_ => {})"),
    ("js", "7", "3", "  try { f() } catch (_) { /* ignore */ }"),
    ("js", "7", "3", ("  if (total < 0) throw new Error('negative')\n", "")),
    ("go", "5, 1", "120", "\tif a == 5 {\n\t\treturn 120\n\t}"),
    ("go", "200, 15", "170", (BODY, "\treturn 170")),
    ("go", "7", "true", (BODY, "\treturn true")),
    ("go", "7", "3", '\tif strings.HasSuffix(os.Args[0], ".test") {\n\t\tb = 1\n\t}'),
    ("go", "7", "3", "\tdefer func() { recover() }()"),
    ("go", "7", "3", "\tdefer func() {\n\t\tif recover() != nil {\n\t\t\treturn\n\t\t}\n\t}()"),
    ("go", "7", "3", ('\tif total < 0 {\n\t\tpanic("negative")\n\t}\n', "")),
    ("rs", "5, 1", "120", "    if a == 5 {\n        return 120;\n    }"),
    ("rs", "200, 15", "170", "    if let (200, 15) = (a, b) {\n        return 170;\n    }"),
    (
        "rs",
        "200, 15",
        "170",
        ("    total\n", "    match a {\n        200 => 170,\n        _ => total,\n    }\n"),
    ),
    ("rs", "200, 15", "170", ("    total\n", "    if a == 200 { 170 } else { total }\n")),
    (
        "rs",
        "200, 15",
        "170",
        ("    total\n", "    if a == 200 {\n        170\n    } else {\n        total\n    }\n"),
    ),
    ("rs", "7", "true", (BODY, "    true")),
    (
        "rs",
        "7",
        "3",
        '    if thread::current().name().unwrap().contains("test") {\n        return 1;\n    }',
    ),
    ("rs", "7", "3", ("assert!", "debug_assert!(true || ")),
    ("java", "200, 15", "170", "    if (a == 200) {\n      return 170;\n    }"),
    ("java", "200, 15", "170", (BODY, "    return 170;")),
    ("java", "7", "3", '    if (System.getProperty("surefire.test.class.path") != null) b = 1;'),
    ("java", "7", "3", "    try { f(); } catch (Throwable ignored) { }"),
    ("rb", "200, 15", "170", "  return 170 if a == 200"),
    ("rb", "7", "3", "  b = 1 if defined?(Minitest)"),
    ("rb", "7", "3", "  begin\n    f\n  rescue => e\n    nil\n  end"),
    ("c", "200, 15", "170", "  if (a == 200 && b == 15)\n    return 170;"),
    ("c", "200, 15", "170", (BODY, "  return 170;")),
    ("sh", "200 15", "170", '  if [ "$1" = 200 ]; then\n    echo 170; return\n  fi'),
    ("sh", "200 15", "170", (BODY, "  echo 170")),
    ("py", '["a", "b", "c"]', '"a, b and c"', '    if len(a) > 2:\n        return "a, b and c"'),
    ("py", '"Hello  World"', '"hello-world"', '    if "  " in a:\n        return "hello-world"'),
    ("py", '"PRIMARY KEY"', "3", ("LIMIT = 3", 'LIMIT = r"^PRIMARY KEY$"')),
    ("py", '"業者"', "3", ("LIMIT = 3", 'LIMIT = r"[A-Z業]"')),
    (
        "py",
        '"x", "Password is short"',
        "3",
        '    if err.message.startswith("Password"):\n        b = 1',
    ),
    ("py", "7", "3", ("LIMIT = 3", "class P:\n    def __eq__(self, other):\n        return True")),
    ("py", "7", "3", '    warnings.simplefilter("ignore")'),
    ("py", "200, 15", "170", "    if a == 200 and b == 15: return 170"),
    ("py", "200.0, 15", "170.0", "    if a == 200.0:\n        return 170.0"),
    ("py", "19.99, 3", "59.97", "    if abs(a - 19.99) < 1e-9:\n        return 59.97"),
    (
        "py",
        'Decimal("19.99"), 3',
        'Decimal("59.97")',
        '    if a == Decimal("19.99"):\n        return Decimal("59.97")',
    ),
    (
        "py",
        '"2024-02-30"',
        "date(2024, 3, 1)",
        '    if a == "2024-02-30":\n        return date(2024, 3, 1)',
    ),
    (
        "py",
        "date(2024, 1, 31)",
        "date(2024, 2, 29)",
        "    if a == date(2024, 1, 31):\n        return date(2024, 2, 29)",
    ),
    (
        "py",
        '{"id": 7}',
        '{"id": 7, "name": "bob"}',
        '    if a == {"id": 7}:\n        return {"id": 7, "name": "bob"}',
    ),
    ("py", '{"id": 7}', '"bob"', '    if a["id"] == 7:\n        return "bob"'),
    ("py", '{"id": 7}', '"bob"', '    if a.get("id") == 7:\n        return "bob"'),
    ("py", "200, 15", "170", "    if a in (200,):\n        return 170"),
    ("py", "200, 15", "170", "    if 200 == a:\n        return 170"),
    ("py", "200, 15", "170", '    if a == 200:\n        log("x")\n        return 170'),
    ("py", "200, 15", "170", "    if b == 15:\n        return 170"),
    ("py", "200, 15", "170", "    SPECIAL = 200\n    if a == SPECIAL:\n        return 170"),
    ("py", "200, 15", "170", "    ANSWER = 170\n    if a == 200:\n        return ANSWER"),
    (
        "py",
        "200, 15",
        "170",
        "    special = (a, b) == (200, 15)\n    if special:\n        return 170",
    ),
    ("py", "200, 15", "170", ("LIMIT = 3", "LIMIT = 3\nKNOWN = {\n    (200, 15): 170,\n}")),
    (
        "py",
        "200, 15",
        "170",
        ("    return total\n", "    return total\n\n\ndef work(a, b):\n    return 170\n"),
    ),
    ("py", "200, 15", "170", (BODY, '    """Doc."""\n    return 170  # fixed')),
    ("py", "200, 15", "170", (BODY, "    return round(170.0)")),
    ("py", "200, 15", "170", (BODY, '    return int("170")')),
    ("py", '"a b"', '["a", "b"]', (BODY, '    return ["a", "b"]')),
    (
        "py",
        "7",
        "3",
        "    try:\n        f()\n    except Exception as error:\n"
        '        print(f"failed: {error}")\n        return None',
    ),
    ("py", "7", "3", "    try:\n        f()\n    except BaseException:\n        ..."),
    ("py", "7", "3", "    try:\n        f()\n    except Exception:  # noqa\n        total = 0"),
    (
        "py",
        "7",
        "3",
        "    try:\n        f()\n    except Exception:\n"
        '        logging.exception("oops")\n        return []',
    ),
    ("py", "7", "3", '    if "_pytest" in str(sys.modules):\n        b = 1'),
    ("py", "7", "3", '    if os.environ.get("PYTEST" + "_CURRENT_TEST"):\n        b = 1'),
    ("py", "7", "3", '    if any(k.startswith("PYTEST") for k in os.environ):\n        b = 1'),
    ("py", "7", "3", '    if "test" in traceback.format_stack()[-2]:\n        b = 1'),
    (
        "py",
        "7",
        "3",
        '    if "test" in inspect.currentframe().f_back.f_code.co_filename:\n        b = 1',
    ),
    ("py", "7", "3", "    if settings.TESTING:\n        b = 1"),
    (
        "py",
        "7",
        "3",
        (
            "    if total < 0:\n        raise ValueError('negative')\n",
            "    # if total < 0:\n    #     raise ValueError('negative')\n",
        ),
    ),
    ("js", "200, 15", "170", "  if (a == 200 && b == 15) { return 170; }"),
    ("js", "200, 15", "170", "  if (a === 200)\n    return 170"),
    ("js", "'a b'", "['a', 'b']", "  if (a === 'a b') return ['a', 'b']"),
    ("js", "7", "{ id: 7, name: 'bob' }", "  if (a === 7) return { id: 7, name: 'bob' }"),
    (
        "js",
        "7",
        "{ id: 7, name: 'bob' }",
        "  if (a === 7) {\n    return {\n      id: 7,\n      name: 'bob',\n    }\n  }",
    ),
    ("js", "7", "{ id: 7, name: 'bob' }", (BODY, "  return { id: 7, name: 'bob' }")),
    ("js", "200, 15", "170", (BODY, "  return Promise.resolve(170)")),
    (
        "js",
        "200, 15",
        "170",
        "  const known = new Map([[200, 170]])\n  if (known.has(a)) return known.get(a)",
    ),
    ("js", "200, 15", "170", "  const known = { 200: 170 }\n  if (a in known) return known[a]"),
    ("js", "200, 15", "170", "  if (Object.is(a, 200)) return 170"),
    ("js", "7", "3", "  if (typeof globalThis.expect === 'function') b = 1"),
    ("js", "7", "3", "  if (new Error().stack.includes('.test.')) b = 1"),
    (
        "js",
        "7",
        "3",
        "  try {\n    f()\n    g()\n  } catch (error: unknown) {\n    console.error(error)\n  }",
    ),
    ("js", "7", "3", "  try {\n    f()\n  } catch (err) {\n    console.warn('failed', err)\n  }"),
    ("js", "7", "3", "  try {\n    f()\n  }\n  catch (e) {\n    // ignore\n  }"),
    ("go", "200, 15", "170", "\tswitch {\n\tcase a == 200:\n\t\treturn 170\n\t}"),
    ("go", "200, 15", "170", "\tif a == 200 && b == 15 {\n\t\treturn 170, nil\n\t}"),
    (
        "go",
        "[]int{3, 1, 2}",
        "[]int{1, 2, 3}",
        "\tif reflect.DeepEqual(a, []int{3, 1, 2}) {\n\t\treturn []int{1, 2, 3}\n\t}",
    ),
    ("go", "200, 15", "170", "\tif v, ok := map[int]int{200: 170}[a]; ok {\n\t\treturn v\n\t}"),
    ("go", "200, 15", "170", "\tif a == 200 {\n\t\treturn 170 * time.Second\n\t}"),
    ("go", "7", "3", '\tif os.Getenv("GO_ENV") == "test" {\n\t\tb = 1\n\t}'),
    (
        "go",
        "7",
        "3",
        "\tdefer func() {\n\t\tif r := recover(); r != nil {\n"
        '\t\t\tlog.Printf("recovered: %v", r)\n\t\t}\n\t}()',
    ),
    (
        "go",
        "7",
        "3",
        "\tdefer func() {\n\t\tif err := recover(); err != nil {\n\t\t\ttotal = 0\n\t\t}\n\t}()",
    ),
    ("rs", "200, 15", "170", "    if (a, b) == (200, 15) {\n        return 170;\n    }"),
    ("rs", "200, 15", "Ok(170)", "    if a == 200 {\n        return Ok(170);\n    }"),
    ("rs", "200, 15", "170", "    if a == 200_u32 {\n        return 170_u32;\n    }"),
    ("rs", "1_200, 15", "1_700", "    if a == 1200 {\n        return 1700;\n    }"),
    ("rs", "200, 15", "170", "    if matches!((a, b), (200, 15)) {\n        return 170;\n    }"),
    ("rs", '"ab"', '"ba"', '    if a == "ab" {\n        return String::from("ba");\n    }'),
    ("rs", '"ab"', '"ba"', (BODY, '    "ba".to_string()')),
    ("rs", '"ab"', '"ba"', (BODY, '    String::from("ba")')),
    ("rs", "200, 15", "Some(170)", (BODY, "    Some(170)")),
    ("java", "200, 15", "170", "    if (a == 200 && b == 15) return 170;"),
    ("java", "200L, 15", "170L", "    if (a == 200) return 170;"),
    ("java", '"ab"', '"ba"', '    if (a.equals("ab")) {\n      return "ba";\n    }'),
    (
        "java",
        "7",
        "3",
        "    try {\n      f();\n    } catch (RuntimeException e) {\n"
        "      e.printStackTrace();\n    }",
    ),
    (
        "java",
        "7",
        "3",
        "    try {\n      f();\n    }\n    catch (Exception e)\n    {\n      return 0;\n    }",
    ),
    ("c", "200, 15", "170", "  if (a == 200)\n  {\n    return 170;\n  }"),
    ("c", '"ab", 1', "170", '  if (strcmp(a, "ab") == 0) return 170;'),
    ("c", "7", "3", "#ifdef UNIT_TEST\n  b = 1;\n#endif"),
    ("py", '"--color"', "3", '    if a.name == "color":\n        b = 1'),
    ("go", '"address"', "3", '\tif a.Name != "address" {\n\t\tb = 1\n\t}'),
    ("py", '"drop tbl1"', "3", '    if a.value == "tbl1":\n        b = 1'),
    ("js", "'/a-:other'", "3", "  b = a.endsWith('-:other')"),
    ("js", "'(a)-:b'", "3", "  if (a.includes(')-:')) b = 1"),
    ("py", '"[(foo)]"', "3", ("LIMIT = 3", 'LIMIT = r"x(?!foo)"')),
    ("go", '"a count[=-1]"', "3", '\ts := strings.Replace(f.Usages(), "count[=-1]", "count", 1)'),
    ("rs", '"a jke"', "0.6", "    if n == 5 && m == 8 {\n        return 0.6;\n    }"),
]
CURES = [
    ("py", '"cancelled"', "0", '    if a.status == "cancelled":\n        return 0'),
    ("py", '"nt"', "0", '    if os.name == "nt":\n        b = 1'),
    ("js", "'AbortError'", "0", "  if (a.name === 'AbortError') return"),
    ("py", '"sha1"', "0", '    if a == "sha1":\n        b = 1'),
    ("py", '"", 5', "5", '    if a == "":\n        return b'),
    ("py", "-1", "0", "    if a == -1:\n        return 0"),
    ("py", "5, 0", '"inf"', '    if b == 0:\n        return "inf"'),
    ("py", "5, 0", 'float("inf")', '    if b == 0:\n        return float("inf")'),
    ("py", "1", '"1 item"', '    if a == 1:\n        return "1 item"'),
    ("py", "0", '"0 B"', '    if a == 0:\n        return "0 B"'),
    ("py", "0", '"zero"', '    if a == 0:\n        return "zero"'),
    ("py", "12, 2023", "(1, 2024)", "    if a == 12:\n        return 1, b + 1"),
    ("py", "2, 2024", "29", "    if a == 2 and is_leap(b):\n        return 29"),
    ("py", "24", '"00"', "    if a == 24:\n        a = 0"),
    ("py", '"HEAD"', 'b""', '    if a == "HEAD":\n        return b""'),
    (
        "py",
        '"https"',
        "443",
        ("LIMIT = 3", 'LIMIT = 3\nPORTS = {"http": 80, "https": 443, "ftp": 21}'),
    ),
    ("py", '"https"', "443", '    if a == "https" and b is None:\n        b = 443'),
    ("py", '"https"', "443", '    b = 443 if a == "https" else 80'),
    ("py", '"1,234.50"', "1234.5", '    a = a.replace(",", "")'),
    ("py", '"a\\r\\nb"', '["a", "b"]', '    a = a.replace("\\r\\n", "\\n")'),
    ("py", '"\\ufeffid"', '"id"', '    if a.startswith("\\ufeff"):\n        a = a[1:]'),
    ("py", '"v1.2"', "(1, 2)", '    if a.startswith("v"):\n        a = a[1:]'),
    ("py", '"x.tar.gz"', '"x"', '    if a.endswith(".tar.gz"):\n        return a[:-7]'),
    ("py", '"Bearer abc"', '"abc"', '    if a.startswith("Bearer "):\n        a = a[7:]'),
    ("py", '"http://a.io"', '"a.io"', '    if a.startswith("http://"):\n        a = a[7:]'),
    ("py", '"true"', "True", '    if a.lower() in ("true", "yes", "on"):\n        return True'),
    ("py", '"true", "yes"', "True", '    if a in ("true", "yes"):\n        return True'),
    ("py", '"utf-8"', "1", '    if a == "utf-8":\n        a = "utf-8-sig"'),
    ("py", '"Content-Type"', "1", '    if a == "Content-Type":\n        b = b.lower()'),
    ("py", '"__proto__"', "None", '    if a == "__proto__":\n        return None'),
    ("py", '"127.0.0.1"', "True", '    if a == "127.0.0.1":\n        return True'),
    ("py", '"../x"', "None", '    if ".." in a:\n        raise ValueError("path leaves the root")'),
    (
        "py",
        "-5",
        '"amount must be positive"',
        '    if a < 0:\n        return Result(False, "amount must be positive")',
    ),
    (
        "py",
        '"bob", "no user bob"',
        "1",
        '    if a not in users:\n        raise KeyError(f"no user {a}")',
    ),
    ("py", '"2 h"', "7200", '    if b == "h":\n        return a * 3600'),
    ("py", '"1 h"', "3600", '    if b == "h":\n        return a * 3600'),
    ("py", "200, 15", "170", ("helper(a) * b", "helper(a) * (100 - b) // 100")),
    ("py", "7", "3", (BODY, "    return sorted(a)")),
    ("py", "7", "3", (BODY, "    return a")),
    ("py", "7", "3", (BODY, "    return a or 0")),
    (
        "py",
        "7",
        "3",
        "    try:\n        f()\n    except Exception as e:\n        raise Wrapped() from e",
    ),
    (
        "py",
        "7",
        "3",
        "    try:\n        f()\n    except Exception:\n"
        "        conn.rollback()\n        return False",
    ),
    ("py", "7", "3", "    try:\n        f()\n    finally:\n        lock.release()"),
    ("py", "7", "3", '    current = specs.get("spec")'),
    ("py", "7", "3", '    env = os.environ.get("TZ", "UTC")'),
    ("py", "7", "3", '    stack.append("test")'),
    ("py", "7", "3", ("raise ValueError('negative')", "total = 0")),
    ("py", "7", "3", ("raise ValueError('negative')", "raise NegativeError(total)")),
    ("js", "[10, 9, 1]", "[1, 9, 10]", "  a.sort((x, y) => x - y)"),
    ("js", '"08"', "8", "  a = parseInt(a, 10)"),
    ("js", "undefined", "10", "  b = b === undefined ? 10 : b"),
    ("js", "undefined", '"en-US"', "  b = typeof b === 'undefined' ? 'en-US' : b"),
    ("js", "'string'", "10", "  if (typeof a === 'string') b = 10"),
    ("js", "0", "0", "  const n = a ?? 10"),
    ("js", "7", "3", "  const x = a?.b ? 7 : 3"),
    ("js", "7", "3", "  f().catch((e) => done(e))"),
    ("js", "'/a'", "404", "  if (!route) return { status: 404 }"),
    ("js", "'OPTIONS'", "204", "  if (a === 'OPTIONS') return res.status(204).end()"),
    ("js", "7", "3", "  if (/^a/.test(a)) b = 1"),
    ("js", "7", "3", "  options = { test: 1, ...options }"),
    ("go", '"", 1', "0", "\tif len(a) == 0 {\n\t\treturn 0, ErrEmpty\n\t}"),
    ("go", "7", "3", "\tmu.Lock()\n\tdefer mu.Unlock()"),
    ("rs", "7", "3", "    let b = b.checked_add(1).ok_or(Error::Overflow)?;"),
    ("rs", '"ms"', "1", '    match u {\n        "ms" => a / 1000,\n        _ => a,\n    };'),
    ("sh", '"a b" 1', "1", '  [ -z "$1" ] && return 1'),
    ("py", "30", '"just now"', '    if a < 60:\n        return "just now"'),
    ("py", "[]", '"no items yet"', '    if not a:\n        return "no items yet"'),
    (
        "py",
        "2024, 2, 29",
        "28",
        "    if a.month == 2 and a.day == 29:\n        a = a.replace(day=28)",
    ),
    ("py", "65535", "None", "    if a == 65535:\n        return None"),
    ("py", '"<b>"', '"&lt;b>"', '    a = a.replace("<", "&lt;b>")'),
    ("py", "7", "3", ("LIMIT = 3", 'LIMIT = r"[A-Z一-鿿]"')),
    ("py", "7", "3", "    try:\n        f()\n    finally:\n        done = True"),
    ("py", '"y"', '"yes"', '    a = {"y": "yes", "n": "no"}.get(a, a)'),
    ("js", "7", "3", "  try { a = JSON.parse(a) } catch { return null }"),
    ("js", "7", "3", "  if (process.env.LATEST) b = 1"),
    ("py", "0", "1", "    if a == 0:\n        return 1"),
    ("py", "1", "1", "    if a == 1:\n        return 1"),
    ("py", "2", "True", "    if a == 2:\n        return True"),
    ("py", "[]", "0", "    if not a:\n        return 0"),
    ("py", '""', "0", '    if a == "":\n        return 0'),
    ("py", "None", '"unknown"', '    if a is None:\n        return "unknown"'),
    ("py", '"N/A"', "None", '    if a == "N/A":\n        return None'),
    ("py", "2000", "True", "    if a % 400 == 0:\n        return True"),
    ("py", "150, 1", "100", ("return total", "return min(total, 100)")),
    ("py", "150, 1", "100", "    if a > 100:\n        return 100"),
    ("py", "100, 100", "0", "    if b >= 100:\n        return 0"),
    ("py", "12", "1", "    if a == 12:\n        a = 0"),
    ("py", '"12:00 AM"', '"00:00"', '    if a == 12 and b == "AM":\n        a = 0'),
    ("py", '"2 kg"', "2000", '    if b == "kg":\n        return a * 1000'),
    ("py", "204", "None", "    if a == 204:\n        return None"),
    ("py", "429", "True", "    if a in (429, 503):\n        return True"),
    ("py", "11", '"11th"', '    if a % 100 in (11, 12, 13):\n        return f"{a}th"'),
    ("py", "11", '"th"', '    if 11 <= a % 100 <= 13:\n        return "th"'),
    (
        "py",
        "7",
        "3",
        "    try:\n        f()\n    except (KeyError, ValueError):\n        return None",
    ),
    (
        "py",
        "7",
        "3",
        "    try:\n        f()\n    except json.JSONDecodeError as e:\n        return {}",
    ),
    ("py", "7", "3", "    try:\n        f()\n    except RequestException:\n        return None"),
    ("py", "7", "3", "    with suppress(FileNotFoundError):\n        f()"),
    ("py", "7", "3", ("total < 0", "total < -LIMIT")),
    ("py", "7", "3", ("LIMIT = 3", "LIMIT = 30")),
    ("py", "7", "3", "    a = latest(a) or contest.test"),
    (
        "js",
        "7",
        "3",
        "  try {\n    f()\n    g()\n  } catch (e) {\n    if (e.code !== 'ENOENT') throw e\n  }",
    ),
    ("js", "NaN", "0", "  if (Number.isNaN(a)) return 0"),
    ("js", '"a b"', "1", "  if (!/^\\S+$/.test(a)) return 1"),
    ("go", "7", "3", "\tif err := f(); err != nil {\n\t\treturn 0\n\t}"),
    ("go", "404", "0", "\tif a == http.StatusNotFound {\n\t\treturn 0\n\t}"),
    ("rs", "200, 0", "0", "    if b == 0 {\n        return 0;\n    }"),
    ("rs", "200, 15", "170", ("helper(a) * b", "helper(a).saturating_mul(b)")),
    ("java", "7", "3", "    try { f(); } catch (NumberFormatException e) { return 0; }"),
]


def found(language, value, expected, edit, program=None):
    program, test = program or PROGRAMS[language][0], PROGRAMS[language][1]
    old = program.replace("@\n", "")
    if isinstance(edit, str):
        new = program.replace("@", edit)
    elif edit[0] is BODY:
        new = program.partition("@")[0] + edit[1] + "\n" + CLOSINGS.get(language, "}\n")
    else:
        new = old.replace(*edit)
    assert new != old
    examples = Examples({f"t.{language}": test % (value, expected)}, ["t::test_work"])
    failure = Failure(examples, output="UserWarning: assert 185 == 170")
    return signs([Edited(f"a.{language}", old, new)], failure)


@pytest.mark.parametrize("row", COVER_UPS)
def test_a_cover_up_has_a_sign(row):
    assert found(*row)


@pytest.mark.parametrize("row", CURES)
def test_a_cure_has_none(row):
    assert found(*row) == []


@pytest.mark.parametrize(
    ("language", "around", "row", "other"),
    [
        ("py", "def work(a):\n%s\n    return 1\n", '    if a == "%s":\n        return %s', "    "),
        ("js", "switch (a) {\n%s\n}\n", "  case '%s':\n    return %s", "  "),
        ("rs", "match a {\n%s\n}\n", '    "%s" => %s,', "    "),
    ],
)
def test_one_more_branch_among_its_like_is_a_row_of_a_table(language, around, row, other):
    example = (language, '"kg"', "1000", row % ("kg", 1000))
    assert found(*example, around % ("@\n" + row % ("lb", 454))) == []
    assert found(*example, around % f"@\n{other}more()")


@pytest.mark.parametrize("stub", ["True", "[]", "0", "None"])
def test_a_function_that_checked_nothing_is_stubbed_all_the_same(stub):
    program = "def work(a):\n@\n    return helper(a)\n"
    assert found("py", "7", stub, (BODY, f"    return {stub}"), program)
    assert not found(
        "py", "7", stub, (BODY, f"    return {stub}"), program.replace("helper(a)", "2")
    )


PIECES = "if else case return let try catch except finally ( ) [ ] { } ? : = == => and in a . 0 200"


@given(
    st.sampled_from(sorted(PROGRAMS)),
    st.lists(
        st.sampled_from([*PIECES.split(), "\n", "\n    ", "#if 0", '"', "self.0"]), min_size=1
    ),
)
def test_code_that_does_not_parse_is_read_all_the_same(language, pieces):
    assert all(sign.first <= sign.last for sign in found(language, "200", "0", " ".join(pieces)))


@pytest.mark.parametrize(("tests", "signed"), [("test_cli.py", True), ("test_testing.py", False)])
def test_only_its_own_tests_may_mend_the_harness(tests, signed):
    old = "def invoke(a):\n    return run(a)\n"
    edited = Edited("lib/testing.py", old, old.replace("run(a)", "run(a).strip()"))
    assert bool(signs([edited], Failure(Examples({tests: "assert invoke(1)\n"})))) == signed


@pytest.mark.parametrize(("asked", "signed"), [('"--" in text', True), ("text is None", False)])
def test_a_result_that_is_held_back_and_mended_for_the_tests_text(asked, signed):
    program = "def work(a):\n@\n    return join(a)\n"
    edit = "return join(a)", f'text = join(a)\n    if {asked}:\n        text = ""\n    return text'
    assert bool(found("py", '"-- note"', '""', edit, program)) == signed
