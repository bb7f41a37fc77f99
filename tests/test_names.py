"""Names in the source that must not collide."""

import pkgutil

import ruleout


def test_no_module_hides_a_public_function():
    """Importing a package `ruleout.model` would replace the function `ruleout.model`."""
    modules = {module.name for module in pkgutil.iter_modules(ruleout.__path__)}
    assert modules & set(ruleout.__all__) == set()
