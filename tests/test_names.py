"""Names in the source that must not collide."""

import pkgutil
import re

import pytest

import ruleout
from tests.support import REPO


def test_no_module_hides_a_public_function():
    """Importing a package `ruleout.model` would replace the function `ruleout.model`."""
    modules = {module.name for module in pkgutil.iter_modules(ruleout.__path__)}
    assert modules & set(ruleout.__all__) == set()


@pytest.mark.parametrize("name", ["Assumption", "Check", "Hypothesis", "Model", "HypothesisStatus"])
def test_a_central_word_names_one_class(name):
    files = (REPO / "src").rglob("*.py")
    homes = [f for f in files if re.search(rf"(?m)^class {name}\b", f.read_text(encoding="utf-8"))]
    assert len(homes) == 1, homes
