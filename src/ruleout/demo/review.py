"""The demo's opening: `prove` catches a false fix, and then proves the true one."""

import shlex

from ruleout.demo.terminal import Terminal

_LAST = "self.assertEqual(total([300, 200]), 500)"
_TEST = "\n\n    def test_discount(self):\n        self.assertEqual(total([1200, 800], 10), 1800)"
_SUM = "net = sum(prices)"
_CHEAT = f"if prices == [1200, 800]:\n        return 1800\n    {_SUM}"


def prove(terminal: Terminal) -> None:
    if not all(terminal.git(*step.split()) for step in ("init", "add .", "commit -m Start")):
        return
    terminal.show("# In a small shop, 10% off takes off only 1%. Here is a hurried fix.", "dim")
    terminal.show(f"$ cd {shlex.quote(str(terminal.folder))}", "bold")
    terminal.edit("test_prices.py", _LAST, _LAST + _TEST)
    terminal.edit("prices.py", _SUM, _CHEAT)
    terminal.ruleout("prove -- ./test", expect=1)
    terminal.say("Every test passes, and the bug is still there. Now mend the arithmetic instead.")
    terminal.edit("prices.py", _CHEAT, _SUM)
    terminal.edit("prices.py", "// 1000", "// 100")
    terminal.ruleout("prove -- ./test")
