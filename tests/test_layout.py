"""The rules of the layout that the import checker cannot hold."""

import ast
from collections import Counter

import ruleout
from ruleout.command.catalog import OPS
from tests.support import REPO

SOURCE = REPO / "src" / "ruleout"
MODULES = [path for path in SOURCE.rglob("*.py") if path.name != "__init__.py"]


def test_no_folder_is_crowded():
    counts = Counter(str(path.parent.relative_to(SOURCE)) for path in MODULES)
    assert {folder: count for folder, count in counts.items() if count > 20} == {}


def test_a_command_is_found_by_its_name_and_is_a_python_function():
    for op in OPS.values():
        assert (SOURCE / "features" / op.feature / f"{op.stem}.py").is_file()
        assert getattr(ruleout, op.export) is op.function()
        assert op.export in ruleout.__all__


def test_the_central_words_name_one_class_each():
    classes = Counter(
        node.name
        for path in MODULES
        for node in ast.parse(path.read_text()).body
        if isinstance(node, ast.ClassDef)
    )
    words = ("Model", "Check", "Hypothesis", "HypothesisStatus", "Status")
    assert {word: classes[word] for word in words} == dict.fromkeys(words, 1)


def test_no_module_hides_a_public_function():
    """Importing a package `ruleout.model` would replace the function `ruleout.model`."""
    assert {path.stem for path in SOURCE.iterdir()} & set(ruleout.__all__) == set()
