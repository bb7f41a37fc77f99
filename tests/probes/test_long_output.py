"""Output that is long, or hardly text."""

import random
import re

from ruleout.shell import failures
from ruleout.shell.output import BLOCK, as_text


def test_a_tally_is_sought_within_one_line_so_that_blank_ones_cost_little():
    for tally in ("  3 failing", "# fail 2", " Tests: 1 failed", "  --- FAIL: "):
        assert "\n" not in re.search(failures._TESTS_RAN, "\n" * 50 + tally)[0]


def test_words_are_found_in_a_long_binary_stream_that_is_not_spelled_out():
    noise = random.Random(1).randbytes(BLOCK)
    words = "the \x1b[31mcafé\x1b[0m is shut\r\n".encode()
    cut = words.index(b"\xa9")
    text = "".join(as_text([noise + b"\n" + words[:cut], words[cut:] + noise, bytes(BLOCK)]))
    assert "\nthe café is shut\n" in text and "\0" not in text and len(text) < 4 * BLOCK
    assert "".join(as_text([b"a\xff\0"])) == r"a\xff\x00"
